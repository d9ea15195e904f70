package why

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/internal/memory"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/rdd/naive"
)

// bucketCount is the number of hash buckets in a recorder. Reading one bucket at a time keeps hash table accesses local.
const bucketCount = 64

// recorder stores the values of exprs for each row of one or more operators, in the bucket of their hash.
type recorder struct {
	shards[[bucketCount]memory.Log]
	exprs []logical.Expr
	// keyWidth is the number of leading values that determine the bucket of a row.
	keyWidth  int
	collation *value.Collation
	store     memory.Store
	// err is the first error from spilling or reading rows. It is guarded by mutex.
	err error
}

func (r *recorder) setError(err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.err = cmp.Or(r.err, err)
}

func (w *analysis) addRecorder(p logical.Plan, exprs []logical.Expr) *recorder {
	r := &recorder{exprs: exprs, keyWidth: len(exprs), collation: w.query.Dialect.Collation}
	w.recorders = append(w.recorders, r)
	w.attachRecorder(r, p, exprs)
	return r
}

// attachRecorder makes r store the values of exprs for the rows of p.
func (w *analysis) attachRecorder(r *recorder, p logical.Plan, exprs []logical.Expr) {
	w.taps[p] = append(w.taps[p], func([]*logical.Column) naive.Tap {
		return naive.Tap{Exprs: exprs, Open: func() func(value.Row) {
			logs := r.addShard()
			return func(row value.Row) {
				r.appendRow(&logs[r.collation.HashRow(row[:r.keyWidth])%bucketCount], row)
			}
		}}
	})
}

func (r *recorder) appendRow(log *memory.Log, row value.Row) {
	log.Store, log.Tail = &r.store, row.AppendEncoded(log.Tail)
	if err := log.EndRecord(); err != nil {
		r.setError(err)
	}
}

// filterRows returns a recorder of the rows that satisfy isSelected, which may be called concurrently.
func (r *recorder) filterRows(isSelected func(value.Row) bool) *recorder {
	selected := &recorder{exprs: r.exprs, keyWidth: r.keyWidth, collation: r.collation}
	logs := selected.addShard()
	r.forEachBucket(func(bucket int) {
		r.readBucket(bucket, func(row value.Row) bool {
			if isSelected(row) {
				selected.appendRow(&logs[bucket], row)
			}
			return true
		})
	})
	return selected
}

// hashRow returns a hash of row whose remainder by bucketCount is the row's bucket.
func (r *recorder) hashRow(row value.Row) uint64 {
	keyHash := r.collation.HashRow(row[:r.keyWidth])
	hash := keyHash
	for _, v := range row[r.keyWidth:] {
		hash = r.collation.Hash(hash, v)
	}
	return hash - hash%bucketCount + keyHash%bucketCount
}

func (r *recorder) countRows() (n int64) {
	for bucket := range bucketCount {
		n += int64(r.countBucketRows(bucket))
	}
	return n
}

func (r *recorder) countBucketRows(bucket int) (n int) {
	for _, logs := range r.all {
		n += logs[bucket].Records
	}
	return n
}

// forEachRow yields the recorded rows, reusing one slice.
func (r *recorder) forEachRow(yield func(value.Row) bool) {
	for bucket := range bucketCount {
		if !r.readBucket(bucket, yield) {
			return
		}
	}
}

// readBucket yields the rows of one bucket, and reports whether it read all of them. On a read error it sets r.err.
func (r *recorder) readBucket(bucket int, yield func(value.Row) bool) bool {
	row := make(value.Row, len(r.exprs))
	for _, logs := range r.all {
		for _, block := range logs[bucket].Blocks {
			data, err := block.Read(0, block.Len())
			if err != nil {
				r.setError(err)
				return false
			}
			if !row.DecodeEach(data, yield) {
				return false
			}
		}
		if !row.DecodeEach(string(logs[bucket].Tail), yield) {
			return false
		}
	}
	return true
}

// minParallelRows is the row count from which buckets are processed concurrently.
const minParallelRows = 1 << 14

// forEachBucket calls process for each bucket index, concurrently if r is large.
func (r *recorder) forEachBucket(process func(bucket int)) {
	var next atomic.Int64
	work := func() {
		r.setError(abort.Try(func() {
			for bucket := next.Add(1) - 1; bucket < bucketCount; bucket = next.Add(1) - 1 {
				process(int(bucket))
			}
		}))
	}
	var group sync.WaitGroup
	if r.countRows() >= minParallelRows {
		for range runtime.GOMAXPROCS(0) - 1 {
			group.Go(work)
		}
	}
	work()
	group.Wait()
}

// findRepeatedRows returns the recorded rows that equal an earlier one and satisfy isRelevant. An example ends with the
// number of its occurrences.
func (r *recorder) findRepeatedRows(isRelevant func(value.Row) bool) evidence {
	repeated := newEvidence(r.exprs)
	for bucket := range bucketCount {
		seen := map[uint64]bool{}
		r.readBucket(bucket, func(row value.Row) bool {
			hash := r.hashRow(row)
			if seen[hash] && isRelevant(row) {
				repeated.addRow(row)
			}
			seen[hash] = true
			return true
		})
	}
	for i, example := range repeated.rows {
		hash, count := r.hashRow(example), int64(0)
		r.readBucket(int(hash%bucketCount), func(row value.Row) bool {
			if r.hashRow(row) == hash {
				count++
			}
			return true
		})
		repeated.rows[i] = append(example, value.NewInt(count))
	}
	repeated.columns = append(repeated.columns, value.Field{Name: "occurrences", Type: value.BigIntType})
	return repeated
}

// newScan returns a scan of the recorded rows as cols.
func (r *recorder) newScan(cols []*logical.Column) *logical.Scan {
	return newSourceScan("recorded", recordedSource{r}, cols)
}

// newSourceScan returns a scan that reads all columns of source as cols.
func newSourceScan(name string, source logical.Source, cols []*logical.Column) *logical.Scan {
	table := &logical.Table{Name: name, Source: source}
	for _, c := range cols {
		table.Columns = append(table.Columns, logical.TableColumn{Name: c.Name, Type: c.DataType})
	}
	return &logical.Scan{Table: table, Cols: cols, Ordinals: logical.AllOrdinals(len(cols))}
}

// recordedSource is the logical.Source of the rows of a recorder, with one split for each bucket.
type recordedSource struct{ recorder *recorder }

func (s recordedSource) Len() int64                          { return s.recorder.countRows() }
func (s recordedSource) SplitCount() int                     { return bucketCount }
func (s recordedSource) ValueRange(int) (int64, int64, bool) { return 0, 0, false }

func (s recordedSource) Scan(split int, ordinals []int, yield func(value.Row) bool) error {
	out := make(value.Row, len(ordinals))
	s.recorder.readBucket(split, func(row value.Row) bool {
		for i, ordinal := range ordinals {
			out[i] = row[ordinal]
		}
		return yield(out)
	})
	return nil
}
