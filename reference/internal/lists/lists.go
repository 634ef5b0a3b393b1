// Package lists has the operations on slices that the standard library lacks.
// None changes its arguments, so all are safe on what the cache shares.
package lists

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
)

// Map returns what convert makes of each item. It is nil when empty.
func Map[T, U any](items []T, convert func(T) U) []U {
	var all []U
	for _, item := range items {
		all = append(all, convert(item))
	}
	return all
}

// FlatMap joins what expand makes of each item.
func FlatMap[T, U any](items []T, expand func(T) []U) []U {
	return slices.Concat(Map(items, expand)...)
}

// Filter returns the items to keep. Unlike slices.DeleteFunc, it leaves items as it is.
func Filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// Find returns the first item that matches, or the zero value.
func Find[T any](items []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		found = items[i]
	}
	return found
}

// Union returns items, followed by those of more that equal none before them.
func Union[T any](items []T, more ...T) []T {
	items = slices.Clone(items)
	for _, item := range more {
		if !slices.ContainsFunc(items, func(other T) bool { return equality.Semantic.DeepEqual(item, other) }) {
			items = append(items, item)
		}
	}
	return items
}
