package coordinator

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
)

// maxRestarts bounds how often one local rank is started again. It is above
// the losses after which a task is given up, so that such a task is named.
const maxRestarts = 20

// startLocalRanks starts this machine's ranks, and returns a function that ends them.
func (r *run) startLocalRanks() (end func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var keepers sync.WaitGroup
	var failed atomic.Int64
	for range r.Ranks {
		keepers.Go(func() {
			err := r.keepRank(ctx)
			if err != nil && int(failed.Add(1)) == max(r.Ranks, r.Expect) {
				r.abort(fmt.Errorf("no rank is left: %w", err))
			}
		})
	}
	return func() {
		cancel()
		keepers.Wait()
	}
}

// keepRank runs a rank until the run ends, starting it again if it dies.
func (r *run) keepRank(ctx context.Context) (err error) {
	// The kernel kills the rank when the thread that started it ends, even by kill -9.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for range 1 + maxRestarts {
		cmd := r.Command()
		cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		if err := cmd.Start(); err != nil {
			return err
		}
		unhook := context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() }) // it may have exited
		err = cmd.Wait()
		unhook()
		if err == nil || ctx.Err() != nil {
			return nil
		}
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() == 1 {
			return err // it has said why it cannot work
		}
		r.Log.Warn("a rank has died", "pid", cmd.Process.Pid, "cause", err.Error())
	}
	return err
}
