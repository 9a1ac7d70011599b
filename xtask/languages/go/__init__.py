"""Go, with `go test`."""
