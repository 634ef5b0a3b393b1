// Package registryapi is the gRPC protocol between OLM and its catalogs.
//
// Regenerating it needs protoc, protoc-gen-go and protoc-gen-go-grpc on the PATH.
package registryapi

//go:generate protoc --go_out=paths=source_relative:. --go-grpc_out=paths=source_relative:. registry.proto
