package knowledge

import "testing"

func TestDotOfEveryLength(t *testing.T) {
	var a, b []float32
	var want float32
	for i := range 30 {
		if got := dot(a, b); got != want {
			t.Errorf("length %d: dot = %v, want %v", i, got, want)
		}
		a = append(a, float32(i+1))
		b = append(b, float32(7-i))
		want += a[i] * b[i]
	}
}
