package main

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"weft/coordinator"
	"weft/internal/host"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "status DIR",
		Short: "Show a run's progress, ranks and time left",
		Long: `Status reads a run's output folder, so it works from any host that sees the
folder, and after the run has ended.`,
		Example: "  weft status out\n  weft status out --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := coordinator.ReadStatus(args[0])
			if err != nil {
				return err
			}
			return show(cmd, s, runListing(s), rankListing(s))
		},
	})
}

func runListing(s *coordinator.Status) listing {
	var l listing
	l.add("state", string(s.State))
	if s.Error != "" {
		l.add("cause", s.Error)
	}
	l.add(s.Noun, fmt.Sprintf("%d of %d done, %d saved", s.Done, s.Total, s.Saved))
	l.add("ranks", fmt.Sprintf("%d, in teams of %d", len(s.Ranks), max(1, s.Team)))
	if s.Rate > 0 {
		l.add("rate", number(s.Rate, 1)+" an hour")
	}
	if s.State != coordinator.Finished {
		l.add("time left", timeLeft(s))
	}
	l.add("updated", s.Updated.Local().Format(time.DateTime))
	return l
}

func rankListing(s *coordinator.Status) listing {
	var l listing
	for _, r := range s.Ranks {
		l.Header = []string{"rank", "host", "pid", "threads", "team", "compute", "exchange", "I/O", "peak memory", "task"}
		l.add(strconv.Itoa(r.ID), r.Host, strconv.Itoa(r.PID), strconv.Itoa(r.Threads), strconv.Itoa(r.Team),
			seconds(r.ComputeSeconds), seconds(r.ExchangeSeconds), seconds(r.IOSeconds), host.Size(r.PeakMemory), cmp.Or(r.Task, "-"))
	}
	return l
}
