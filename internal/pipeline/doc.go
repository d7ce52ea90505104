// Package pipeline joins the readers and the science packages into what the
// commands and the ranks call: the cosmic-web job, the survey jobs, and the
// single passes of simulate, classify, compare and galaxies.
package pipeline
