package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/patchbay/patchbay/adapters/internal/child"
	"github.com/patchbay/patchbay/domain/refusal"
	"github.com/patchbay/patchbay/domain/repos"
)

const (
	maxOutputBytes  = 32 << 20
	maxMessageBytes = 64 << 10
	// How long git may take to remove its lock files, or a daemon that it started may hold its output.
	exitGrace = 2 * time.Second

	emptyVariable = "GIT_EMPTY_SETTING"
)

// readOptions keep a read from running a configured command, and from writing
// the index, which would wake the watcher that asked for the read.
var readOptions = []string{
	"--no-optional-locks", "-c", "diff.autoRefreshIndex=false",
	"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull, "-c", "log.showSignature=false",
	"-c", "diff.suppressBlankEmpty=false", "-c", "i18n.logOutputEncoding=UTF-8", "-c", "log.showRoot=true",
}

func environment(token, folder string) []string {
	environ := child.Without(child.WithoutSecrets(os.Environ(), token),
		"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE", "GIT_DIFF_OPTS",
		"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
	return append(environ, "GIT_CEILING_DIRECTORIES="+filepath.Dir(folder), emptyVariable+"=",
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never", "GIT_EDITOR=:")
}

// bounded keeps the start of what is written to it.
type bounded struct {
	kept  bytes.Buffer
	limit int
	cut   bool
	// full, if set, is called once there is no more room.
	full func()
}

func (b *bounded) Write(data []byte) (int, error) {
	room := b.limit - b.kept.Len()
	b.kept.Write(data[:min(room, len(data))])
	if b.cut = b.cut || len(data) > room; b.cut && b.full != nil {
		b.full()
	}
	return len(data), nil
}

func (b *bounded) message() string {
	return repos.WithoutCredentials(strings.TrimSpace(strings.ToValidUTF8(b.kept.String(), "?")))
}

func (r *repository) command(ctx context.Context, args []string) *exec.Cmd {
	common := []string{"--no-pager", "-c", "safe.bareRepository=explicit", "-c", "core.quotePath=false", "-c", "color.ui=false"}
	cmd := exec.CommandContext(ctx, r.program, append(common, args...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.root, slices.Clip(r.environ), exitGrace
	child.Detach(cmd)
	return cmd
}

// readUpTo runs a command that changes nothing, and stops it when it has said enough.
func (r *repository) readUpTo(ctx context.Context, limit int, args ...string) (output string, cut bool, err error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	stdout, stderr := &bounded{limit: limit, full: stop}, &bounded{limit: maxMessageBytes}
	cmd := r.command(running, slices.Concat(readOptions, r.unfiltered, args))
	// A partial clone would otherwise fetch what it lacks, through whatever command is configured for that.
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "GIT_ALLOW_PROTOCOL=none"), stdout, stderr
	err = cmd.Run()
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return "", false, context.Cause(ctx)
	case err == nil || stdout.cut:
		return stdout.kept.String(), stdout.cut, nil
	case exited:
		return "", false, refusal.New(refusal.Invalid, "%s", cmp.Or(stderr.message(), "git "+args[0]+" failed."))
	}
	return "", false, fmt.Errorf("run git %s: %w", args[0], err)
}

func (r *repository) read(ctx context.Context, args ...string) (string, error) {
	output, cut, err := r.readUpTo(ctx, maxOutputBytes, args...)
	if cut {
		return "", refusal.New(refusal.TooLarge, "git %s has over %d MiB to say. Ask for less, or ignore the folders that a build makes.", args[0], maxOutputBytes>>20)
	}
	return output, err
}

func (r *repository) line(ctx context.Context, args ...string) (string, error) {
	output, err := r.read(ctx, args...)
	return strings.TrimRight(output, "\r\n"), err
}

// resolve returns the commit that a name stands for, or "".
func (r *repository) resolve(ctx context.Context, name string) string {
	sha, _ := r.line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	// A name such as ^main passes, and gives an exclusion.
	if strings.HasPrefix(sha, "^") {
		return ""
	}
	return sha
}

// write runs a command that changes something, with the user's own configuration and hooks.
func (r *repository) write(ctx context.Context, input string, args ...string) (repos.Outcome, error) {
	stdout, stderr := &bounded{limit: maxMessageBytes}, &bounded{limit: maxMessageBytes}
	cmd := r.command(ctx, args)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), stdout, stderr
	err := cmd.Run()
	outcome := repos.Outcome{OK: cmd.ProcessState != nil && cmd.ProcessState.Success(), Stdout: stdout.message(), Stderr: stderr.message()}
	switch {
	case outcome.OK:
		outcome.Message = "Done."
	case ctx.Err() != nil:
		outcome.Message = context.Cause(ctx).Error()
	case cmd.ProcessState == nil:
		return outcome, fmt.Errorf("run git %s: %w", args[0], err)
	default:
		outcome.Message = cmp.Or(outcome.Stderr, outcome.Stdout, "git "+args[0]+" failed.")
	}
	return outcome, nil
}

func turnedDown(format string, args ...any) repos.Outcome {
	return repos.Outcome{Message: fmt.Sprintf(format, args...)}
}

// fields splits the output of a command that was given -z.
func fields(output string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
}
