package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/planlab/planlab/internal/secret"
)

// checkArguments rejects a connection string in any of args except the values of --via and the engine flags. It runs before
// flag parsing, since most error messages and reports include the argument.
func checkArguments(root *cobra.Command, args []string) error {
	cmd, _, _ := root.Find(args) // for an unknown command it returns root
	for i := 0; i < len(args); i++ {
		argument := args[i]
		if argument == "--" && cmd.Name() == "pyspark" { // the rest is the job's, and no message includes its arguments
			return nil
		}
		name, inline := parseFlagName(cmd, argument)
		if name != "" && !inline && i+1 < len(args) {
			i++
			argument = args[i]
		}
		switch {
		case strings.HasSuffix(name, "engine") || name == "via":
		case secret.IsConnectionString(argument), secret.IsAssignment(argument) && name != "table": // a table may be named password
			return fmt.Errorf("argument %d is a connection string or a password, so it is not shown; pass an engine's URL with --engine", i+1)
		}
	}
	return nil
}

// checkRepeatedFlags rejects a flag that takes one value and is given twice, of which pflag would keep only the last.
func checkRepeatedFlags(root *cobra.Command, args []string) error {
	cmd, _, _ := root.Find(args)
	seen := map[string]bool{}
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, inline := parseFlagName(cmd, args[i])
		flag := cmd.Flag(name)
		if flag == nil {
			continue
		}
		if _, isList := flag.Value.(pflag.SliceValue); seen[name] && !isList {
			return fmt.Errorf("--%s is given more than once, but takes one value", name)
		}
		seen[name] = true
		if !inline {
			i++
		}
	}
	return nil
}

// parseFlagName returns the name of the flag in argument, or "" if it is not a flag that takes a value.
// inline is true if argument includes the value.
func parseFlagName(cmd *cobra.Command, argument string) (name string, inline bool) {
	if long, ok := strings.CutPrefix(argument, "--"); ok {
		name, _, inline = strings.Cut(long, "=")
	} else if len(argument) >= 2 && argument[0] == '-' {
		if flag := cmd.Flags().ShorthandLookup(argument[1:2]); flag != nil {
			name, inline = flag.Name, len(argument) > 2
		}
	}
	if flag := cmd.Flag(name); name != "engine" && (flag == nil || flag.NoOptDefVal != "") {
		return "", false
	}
	return name, inline
}

// redactFlagError removes the value from the error for an unknown shorthand flag, since users of the mysql client may type -pSECRET.
func redactFlagError(_ *cobra.Command, err error) error {
	message := err.Error()
	if strings.HasPrefix(message, "unknown shorthand flag") {
		message, _, _ = strings.Cut(message, " in -")
	}
	return errors.New(message)
}
