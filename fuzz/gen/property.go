package gen

import (
	"fmt"
	"runtime/debug"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/prop"

	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/sql"
)

// NewTestParameters returns gopter parameters for testCount tests on one worker, with the lock-free random source of seed.
func NewTestParameters(seed uint64, testCount int) *gopter.TestParameters {
	parameters := gopter.DefaultTestParametersWithSeed(int64(seed))
	parameters.MinSuccessfulTests = testCount
	parameters.Rng = NewParameters(seed, 0).Rng
	return parameters
}

// ForAll returns the property that check returns nil for each value of g, which must generate values of type T.
// If check returns an error or panics, the value is shrunk, and the result is labelled with the last error.
//
// Unlike prop.ForAll, it formats no value until one fails, and it reports a query as a runnable SQL script.
func ForAll[T any](g gopter.Gen, check func(T) error) gopter.Prop {
	return gopter.SaveProp(func(parameters *gopter.GenParameters) *gopter.PropResult {
		generated := g(parameters)
		value, ok := generated.Retrieve()
		if !ok {
			return &gopter.PropResult{Status: gopter.PropUndecided}
		}
		if err := runCheck(check, value.(T)); err != nil {
			return shrinkFailure(parameters, generated, check, err)
		}
		return &gopter.PropResult{Status: gopter.PropTrue}
	})
}

// runCheck returns check(value), and converts a panic to an error.
func runCheck[T any](check func(T) error, value T) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fmt.Errorf("check panicked: %v\n%s", recovered, debug.Stack())
		}
	}()
	return check(value)
}

// shrinkFailure runs gopter's shrink loop on generated, for which check returned originalErr.
func shrinkFailure[T any](
	parameters *gopter.GenParameters, generated *gopter.GenResult, check func(T) error, originalErr error,
) *gopter.PropResult {
	isOriginal := true
	checkCandidate := func(value T) *gopter.PropResult {
		err := originalErr // an intermittent failure might not recur, so the original value is not checked again
		if !isOriginal {
			err = runCheck(check, value)
		}
		isOriginal = false
		if err == nil {
			return &gopter.PropResult{Status: gopter.PropTrue}
		}
		return &gopter.PropResult{Status: gopter.PropFalse, Labels: []string{err.Error()}}
	}
	result := prop.ForAll(checkCandidate, func(*gopter.GenParameters) *gopter.GenResult { return generated })(parameters)
	for _, arg := range result.Args {
		arg.ArgFormatted = formatArgument(arg.Arg)
		arg.OrigArgFormatted = formatArgument(arg.OrigArg)
	}
	return result
}

// formatArgument formats a query as a SQL script with its tables, and any other value with %+v.
func formatArgument(value any) string {
	q, isQuery := value.(*logical.Query)
	if !isQuery {
		return fmt.Sprintf("%+v", value)
	}
	script, err := sql.FormatScript(q)
	if err != nil {
		return "formatting the query as SQL: " + err.Error()
	}
	return script
}
