package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
)

const liveAgentPrefix = "LIVEAGENT_GATEWAY_"

// variable is an environment variable that counts as unset while it is blank, as in a Compose file.
type variable string

func (v variable) Lookup() (string, bool) {
	value := strings.TrimSpace(os.Getenv(string(v)))
	return value, value != ""
}

func (v variable) String() string   { return "environment variable " + string(v) }
func (v variable) GoString() string { return fmt.Sprintf("variable(%q)", string(v)) }
func (v variable) IsFromEnv() bool  { return true }
func (v variable) Key() string      { return string(v) }

// variables is PATCHBAY_ and the flag's name, then LiveAgent's variables with these suffixes.
func variables(flag string, liveAgentSuffixes ...string) cli.ValueSourceChain {
	chain := cli.NewValueSourceChain(variable("PATCHBAY_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))))
	for _, suffix := range liveAgentSuffixes {
		chain.Chain = append(chain.Chain, variable(liveAgentPrefix+suffix))
	}
	return chain
}

// In the flags below, what setting holds now is the default. As
// with the LiveAgent gateway, a blank text or a number below 1 leaves it so.

func text(name string, setting *string, usage string, liveAgentSuffixes ...string) *cli.StringFlag {
	return &cli.StringFlag{
		Name: name, Value: *setting, Usage: usage, Sources: variables(name, liveAgentSuffixes...),
		Config: cli.StringConfig{TrimSpace: true}, Action: setIfAboveZero(setting),
	}
}

// checked makes a bad value stop the start, naming the flag or variable that gave it.
func checked(flag *cli.StringFlag, check func(string) error) cli.Flag {
	flag.Validator = func(value string) error {
		if value == "" {
			return nil
		}
		return check(value)
	}
	return flag
}

func toggle(name string, setting *bool, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Value: *setting, Destination: setting, Usage: usage, Sources: variables(name)}
}

func count(name string, setting *int, usage string, liveAgentSuffixes ...string) cli.Flag {
	return &cli.IntFlag{Name: name, Value: *setting, Usage: usage, Sources: variables(name, liveAgentSuffixes...), Action: setIfAboveZero(setting)}
}

func duration(name string, setting *time.Duration, usage string, liveAgentSuffixes ...string) cli.Flag {
	return &cli.DurationFlag{Name: name, Value: *setting, Usage: usage, Sources: variables(name, liveAgentSuffixes...), Action: setIfAboveZero(setting)}
}

// delay is a duration that can be 0.
func delay(name string, setting *time.Duration, usage string) cli.Flag {
	return &cli.DurationFlag{Name: name, Value: *setting, Destination: setting, Usage: usage, Sources: variables(name)}
}

func setIfAboveZero[T string | int | time.Duration](setting *T) func(context.Context, *cli.Command, T) error {
	return func(_ context.Context, _ *cli.Command, value T) error {
		var zero T
		if value > zero {
			*setting = value
		}
		return nil
	}
}
