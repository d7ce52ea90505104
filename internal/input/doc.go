// Package input reads the files that users bring: density fields, particle
// snapshots, masks, catalogues and finished maps.
//
// A name is a path, or FILE:/path for a dataset of an HDF5 file. Formats are
// told by content, not by extension. Opening a field or a snapshot reads and
// checks its headers alone and keeps nothing open; reading it is collective,
// and gives each member of a team its own slab. Results are in Mpc/h and km/s.
package input
