package slurm

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// Slurm's two forms of a time, as days, hours, minutes and seconds.
	withDays    = regexp.MustCompile(`^(\d{1,4})-(\d{1,4})(?::(\d{1,6}))?(?::(\d{1,6}))?$`)
	withoutDays = regexp.MustCompile(`^()(?:(\d{1,4}):)??(\d{1,6})(?::(\d{1,6}))?$`)

	memorySize = regexp.MustCompile(`^(\d{1,9}(?:\.\d+)?) ?(?:([KMGT])(?:I?B)?)?$`)
)

// ParseTime reads a positive time as Slurm writes it (minutes, m:s, h:m:s, d-h,
// d-h:m or d-h:m:s), or with units, as "1h30m".
func ParseTime(text string) (time.Duration, error) {
	total, _ := time.ParseDuration(text)
	for _, form := range []*regexp.Regexp{withDays, withoutDays} {
		if parts := form.FindStringSubmatch(text); parts != nil {
			for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
				n, _ := strconv.Atoi(parts[i+1])
				total += time.Duration(n) * unit
			}
		}
	}
	if total <= 0 {
		return 0, fmt.Errorf("%q is not a time such as 90m, 12h, 12:00:00 or 2-00:00:00", text)
	}
	return total, nil
}

// ParseMemory reads a size such as "64G" as bytes. As in Slurm, the units are
// powers of 1024, and a bare number is in MiB.
func ParseMemory(text string) (int64, error) {
	if parts := memorySize.FindStringSubmatch(strings.ToUpper(text)); parts != nil {
		size, _ := strconv.ParseFloat(parts[1], 64)
		size *= map[string]float64{"K": 1 << 10, "": 1 << 20, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}[parts[2]]
		if size >= 1 && size < 1<<60 {
			return int64(size), nil
		}
	}
	return 0, fmt.Errorf("%q is not an amount of memory such as 500M or 64G", text)
}
