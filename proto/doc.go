// Package proto holds what the coordinator and the ranks share of the network:
// the gRPC services and their codec, the credentials that come from a run's
// secret, and the gossip that finds the dead.
package proto

//go:generate protoc --go_out=. --go_opt=paths=source_relative --go-grpc_out=. --go-grpc_opt=paths=source_relative weft.proto
