// Package config reads, checks and describes settings files.
//
// A kind of settings file is one Go struct, and its field tags are the only
// place where a setting's name, default, limits and help are written:
//
//	Grid int `toml:"grid" default:"256" min:"8" max:"2048" help:"Voxels along a side."`
//
// The tags are toml (the key), default (a TOML value), help, min and max
// (inclusive), above (exclusive), oneof (words separated by "|"), example (a
// TOML value to show while the setting is unset) and
// resume:"free" (the setting may change while a run is resumed). Limits on a
// list or map apply to each element.
//
// A field is a bool, an integer, a float64, a string, a Path or a Duration; a
// list, array or string-keyed map of those; a struct (a table); or a list of
// structs (an array of tables). A pointer makes a setting or table optional.
// Parsing, the commented files of "weft init", the reference pages and a run's
// identity are all derived from that.
package config
