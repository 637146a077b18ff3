package text

import (
	"strings"
	"testing"
)

var sample = strings.Repeat("one line of text\n", 500)
var sink uint64

func BenchmarkMix(b *testing.B) {
	for i := 0; i < b.N; i++ {
		sink = Mix(sink | 1)
	}
}

func BenchmarkChecksum(b *testing.B) {
	data := []byte(sample)
	b.SetBytes(int64(len(data)))
	b.ResetTimer()
	for i := 0; i < b.N; i++ {
		sink += uint64(Checksum(data))
	}
}

func BenchmarkLines(b *testing.B) {
	for i := 0; i < b.N; i++ {
		sink += uint64(Lines(sample))
	}
}

func BenchmarkNumber(b *testing.B) {
	for i := 0; i < b.N; i++ {
		value, _ := Number("31415.92653")
		sink += uint64(value)
	}
}

func BenchmarkPlace(b *testing.B) {
	b.Run("size=1024", func(b *testing.B) {
		sorted := make([]int, 1024)
		b.ResetTimer()
		for i := 0; i < b.N; i++ {
			sink += uint64(Place(sorted, 0))
		}
	})
}
