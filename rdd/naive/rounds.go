package naive

import (
	"context"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/fn"
	"github.com/planlab/planlab/logical/value"
)

// maxBatchedRounds is the number of rounds after which each miss is one call to the engine. A round resolves one level
// of nested delegated calls, or one iteration of a recursion.
const maxBatchedRounds = 24

// execute compiles q and passes its dataset to consume, once for each round. It returns the last round's run and error.
func execute(ctx context.Context, q *logical.Query, options Options, consume func(*dataset) error) (*run, error) {
	round := q.Delegation.NewRound(ctx, q.Dialect)
	if round != nil && options.Choose == nil && options.PerturbFloat == nil && options.Tap == nil {
		return executeInRounds(ctx, q, options, round, false, consume)
	}
	r := newRun(ctx, q, options)
	return r, abort.Try(func() { abort.ThrowIfError(consume(r.compileForOneRound(q, round))) })
}

// executeInRounds repeats the run until it has no misses. Unless fallsBack is true, modelled calls are compiled without
// the fallback to the engine until one fails, because it slows them down.
func executeInRounds(
	ctx context.Context, q *logical.Query, options Options, round *logical.Round, fallsBack bool, consume func(*dataset) error,
) (*run, error) {
	for count := 1; ; count++ {
		r := newRun(ctx, q, options)
		r.attachRound(q, round, fallsBack)
		err := abort.Try(func() {
			rows := r.compileQuery(q)
			if count <= maxBatchedRounds {
				round.DeferMisses()
			}
			abort.ThrowIfError(consume(rows))
		})
		hadMisses, engineErr := round.ResolveMisses()
		enablesFallback := !fallsBack && fn.MayResolveOnEngine(err)
		switch {
		case engineErr != nil:
			return r, engineErr
		case !hadMisses && !enablesFallback:
			return r, err
		case ctx.Err() != nil:
			return r, ctx.Err()
		}
		round, fallsBack = round.Next(), fallsBack || enablesFallback
	}
}

// attachRound makes r evaluate delegated calls in round.
func (r *run) attachRound(q *logical.Query, round *logical.Round, fallsBack bool) {
	r.env.Round, r.env.FallsBack = round, fallsBack
	isVolatile, mayRepeat := false, fallsBack || q.Dialect.Collation.Ranks() != nil
	logical.VisitFunctions(q.Plan, func(f logical.Function) {
		isVolatile, mayRepeat = isVolatile || f.Traits().Volatile, mayRepeat || f.Traits().Template != nil
	})
	if isVolatile && mayRepeat { // rounds converge only if each row gets the same volatile values in each
		round.ReplaysVolatile, r.rdd.Workers = true, 1
	}
}

// compileForOneRound compiles q for a run that cannot be repeated, because it is lazy or its callbacks have side effects.
// round may be nil. On the first miss, separate rounds without the callbacks fill the memo in batches.
func (r *run) compileForOneRound(q *logical.Query, round *logical.Round) *dataset {
	if round == nil {
		return r.compileQuery(q)
	}
	r.attachRound(q, round, true)
	if r.Choose != nil || r.PerturbFloat != nil { // an earlier run without them has filled the memo
		return r.compileQuery(q)
	}
	options := r.Options
	if openTaps := r.Tap; openTaps != nil {
		inertTaps := map[logical.Plan][]Tap{}
		options.Tap = func(p logical.Plan, _ logical.ColumnSet) []Tap { return inertTaps[p] }
		r.Tap = func(p logical.Plan, required logical.ColumnSet) []Tap {
			taps := openTaps(p, required)
			for _, tap := range taps {
				inertTaps[p] = append(inertTaps[p], Tap{Exprs: tap.Exprs, Open: func() func(value.Row) { return func(value.Row) {} }})
			}
			return taps
		}
	}
	rows := r.compileQuery(q)
	prefetch := func() {
		discardRows := func(d *dataset) error {
			_, err := d.Count()
			return err
		}
		_, _ = executeInRounds(r.ctx, q, options, round.Next(), true, discardRows) // r reports any error that affects its rows
	}
	if q.Dialect.Collation.Ranks() != nil { // deferring ranks affects every run, so it must precede this one
		prefetch()
	} else {
		round.SetPrefetch(prefetch)
	}
	return rows
}
