package add

import "testing"

func TestAdd(t *testing.T) {
	t.Run("small numbers", func(t *testing.T) {
		if Add(1, 2) != three {
			t.Fail()
		}
	})
}
