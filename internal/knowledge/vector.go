package knowledge

import "math"

// dot returns the dot product of two vectors of one length. It keeps four
// sums, so that the processor need not wait for one addition to start the next.
func dot(a, b []float32) float32 {
	var sum0, sum1, sum2, sum3 float32
	for len(a) >= 8 && len(b) >= 8 {
		sum0 += a[0]*b[0] + a[4]*b[4]
		sum1 += a[1]*b[1] + a[5]*b[5]
		sum2 += a[2]*b[2] + a[6]*b[6]
		sum3 += a[3]*b[3] + a[7]*b[7]
		a = a[8:]
		b = b[8:]
	}
	for i := range a {
		sum0 += a[i] * b[i]
	}
	return sum0 + sum1 + sum2 + sum3
}

// normalize scales a vector to length 1, in place.
func normalize(vector []float32) []float32 {
	if length := float32(math.Sqrt(float64(dot(vector, vector)))); length > 0 {
		for i := range vector {
			vector[i] /= length
		}
	}
	return vector
}
