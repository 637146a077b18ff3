// Package text has five small jobs to measure.
package text

import (
	"hash/crc32"
	"sort"
	"strconv"
	"strings"
)

// Mix stirs a number.
func Mix(state uint64) uint64 {
	for step := 0; step < 1000; step++ {
		state = (state ^ state>>29) * 0x9e3779b97f4a7c15
	}
	return state
}

// Checksum is the CRC-32 of the data.
func Checksum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

// Lines counts the line breaks.
func Lines(text string) int { return strings.Count(text, "\n") }

// Number reads a decimal.
func Number(text string) (float64, error) { return strconv.ParseFloat(text, 64) }

// Place finds where a value belongs.
func Place(sorted []int, value int) int { return sort.SearchInts(sorted, value) }
