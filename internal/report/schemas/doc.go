// Package schemas holds the tests that generate the JSON Schemas under docs/schemas from the Go
// types, and that keep them current.
package schemas

//go:generate go test . -update
