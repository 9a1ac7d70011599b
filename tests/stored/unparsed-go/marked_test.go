package add

import "testing"

// @playback second/q2
func TestMarked(t *testing.T) {}
