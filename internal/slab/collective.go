package slab

import (
	"errors"
	"slices"
)

// Swap is Exchange for typed slices.
func Swap[T Number](w *Worker, send, recv [][]T) error {
	out, in := make([][]byte, w.Size()), make([][]byte, w.Size())
	for p := range out {
		out[p], in[p] = Bytes(send[p]), Bytes(recv[p])
	}
	return w.Exchange(out, in)
}

// Route sends send[p] to member p, and returns what each member sent to this
// one. The lengths need not be known. A member's own entry is not copied.
func Route[T Number](w *Worker, send [][]T) ([][]T, error) {
	sent, got := make([][]int, w.Size()), make([][]int, w.Size())
	for p := range sent {
		sent[p], got[p] = []int{len(send[p])}, []int{0}
	}
	if err := Swap(w, sent, got); err != nil {
		return nil, err
	}
	recv := make([][]T, w.Size())
	for p := range recv {
		recv[p] = make([]T, got[p][0])
	}
	recv[w.Rank()] = send[w.Rank()]
	return recv, Swap(w, send, recv)
}

// Share returns each member's values, by rank. The lengths may differ.
func Share[T Number](w *Worker, own []T) ([][]T, error) {
	return Route(w, slices.Repeat([][]T{own}, w.Size()))
}

// Gather returns all the members' values, joined in rank order.
func Gather[T Number](w *Worker, own []T) ([]T, error) {
	all, err := Share(w, own)
	return slices.Concat(all...), err
}

// Sum adds up one value for each plane, in plane order, so that the rounding
// does not depend on the team.
func Sum[T Number](w *Worker, perPlane []T) (T, error) {
	all, err := Gather(w, perPlane)
	var sum T
	for _, v := range all {
		sum += v
	}
	return sum, err
}

// Agree returns an error on every member if own is an error on any. Call it
// after a step that can fail on one member alone, such as reading a file.
func Agree(w *Worker, own error) error {
	var text []byte
	if own != nil {
		text = []byte(own.Error())
	}
	all, err := Share(w, text)
	if own != nil {
		return own
	}
	for _, text := range all {
		if err == nil && len(text) > 0 {
			return errors.New(string(text))
		}
	}
	return err
}
