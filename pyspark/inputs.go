package pyspark

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/planlab/planlab/diff/compare"
	"github.com/planlab/planlab/logical"
	"github.com/planlab/planlab/logical/value"
	"github.com/planlab/planlab/pyspark/catalyst"
	"github.com/planlab/planlab/pyspark/internal/remote"
	"github.com/planlab/planlab/pyspark/internal/session"
)

// input is a subplan whose rows Spark supplies.
type input struct {
	*catalyst.Input
	// table has no rows until isLoaded is true.
	table    *logical.Table
	isLoaded bool
	// plan is Catalyst's subplan, and className the name of its class.
	plan      remote.Value
	className string
	// fileBytes is the size of the files that the input reads, or -1 if it is not a file relation.
	fileBytes int64
	// fileHash identifies the files and the read options at the time of loading. It is empty if that is not known.
	fileHash string
	// byteCount is the size of the rows in memory.
	byteCount int64
}

// constantClasses are the leaves whose rows are part of the plan.
var constantClasses = []string{"LocalRelation", "Range", "OneRowRelation", "CommandResult"}

// openInput implements catalyst.Options.OpenInput. The imports of one action share their tables.
func (c *actionCheck) openInput(source *catalyst.Input) (_ *logical.Table, err error) {
	if in := c.inputsByNode[source.Node]; in != nil {
		return in.table, nil
	}
	in := &input{Input: source, plan: c.exporter.Call("getPlan", source.Node), table: newInputTable(source)}
	if in.className, err = session.GetClassName(in.plan); err != nil {
		return nil, err
	}
	if in.fileBytes, err = c.session.Run(c.ctx, "getFileBytes", in.plan).Decode[int64](); err != nil {
		return nil, err
	}
	if in.fileBytes >= 0 {
		in.table.Name, in.table.Storage = c.chooseTableName(in), c.formatStorageClause(in)
	}
	in.table.Temporary = in.className == "LocalRelation"
	c.inputsByNode[source.Node] = in
	return in.table, nil
}

// formatStorageClause returns the clause with which a reproducer creates the table of in, or "" if that is not bucketed.
func (c *actionCheck) formatStorageClause(in *input) string {
	var bucketing []string
	text, _ := c.session.Bridge.Call("formatBucketing", in.plan).Decode[string]() // on error it is invalid JSON
	if json.Unmarshal([]byte(text), &bucketing) != nil || len(bucketing) < 2 {
		return ""
	}
	columns := bucketing[1:]
	for i, name := range columns {
		columns[i] = c.dialect.QuoteName(name)
	}
	return fmt.Sprintf("USING parquet CLUSTERED BY (%s) INTO %s BUCKETS", strings.Join(columns, ", "), bucketing[0])
}

var nonIdentifierPattern = regexp.MustCompile(`[^a-z0-9]+`)

// chooseTableName returns the name of the table or the file that in reads, if that is unique, and otherwise in.Name.
func (c *actionCheck) chooseTableName(in *input) string {
	source, _ := c.session.Bridge.Call("getSourceName", in.plan).Decode[string]() // on error it has no name
	name := strings.Trim(nonIdentifierPattern.ReplaceAllString(strings.ToLower(source), "_"), "_")
	isTaken := slices.ContainsFunc(c.listInputs(), func(other *input) bool { return other.table.Name == name })
	if isTaken || !tableNamePattern.MatchString(name) || reservedNamePattern.MatchString(name) {
		return in.Name
	}
	return name
}

// A table name must match tableNamePattern, and not reservedNamePattern, which covers the names that planlab generates.
var (
	tableNamePattern    = regexp.MustCompile(`^[a-z]\w{1,40}$`)
	reservedNamePattern = regexp.MustCompile(`^(planlab_|(input_|frame_|cut)\d+$)`)
)

func newInputTable(source *catalyst.Input) *logical.Table {
	t := &logical.Table{Name: source.Name, Source: logical.DeferredSource{}}
	for _, column := range source.Columns {
		t.Columns = append(t.Columns, logical.TableColumn{Name: column.Name, Type: column.Type})
	}
	return t
}

// listInputs returns the inputs in ascending order of their nodes.
func (c *actionCheck) listInputs() (inputs []*input) {
	for _, node := range slices.Sorted(maps.Keys(c.inputsByNode)) {
		inputs = append(inputs, c.inputsByNode[node])
	}
	return inputs
}

// minResultLimit is the size limit of a result if that of the inputs is lower. A check in Spark needs small results too.
const minResultLimit = 64 << 20

// loadInputs reads the rows of the inputs that isSelected accepts. If they exceed the size limit, it moves the check to Spark.
func (c *actionCheck) loadInputs(isSelected func(*input) bool) error {
	remainingBytes := c.MaxInputBytes
	inputs := c.listInputs()
	for _, in := range inputs {
		remainingBytes -= in.byteCount
		c.isInSpark = c.isInSpark || in.fileBytes > c.MaxInputBytes
	}
	defer func() { c.session.MaxBytes = max(c.MaxInputBytes, minResultLimit) }()
	for _, in := range inputs {
		if in.isLoaded || c.isInSpark || !isSelected(in) {
			continue
		}
		c.session.MaxBytes = remainingBytes
		err := c.loadInput(in)
		remainingBytes -= in.byteCount
		c.isInSpark = c.session.HasExceededLimit || remainingBytes < 0
		if err != nil && !c.isInSpark {
			return fmt.Errorf("reading the input %s: %w", in.table.Name, err)
		}
	}
	if c.isInSpark {
		return c.keepInputsInSpark(isSelected)
	}
	return nil
}

func (c *actionCheck) loadInput(in *input) (err error) {
	in.fileHash = c.hashFiles(in)
	entry, isCached := c.inputs.get(in.fileHash)
	if !isCached {
		before := c.session.TransferredBytes
		if entry.rows, err = c.readInput(in); err != nil {
			return err
		}
		entry.key, entry.byteCount = in.fileHash, c.session.TransferredBytes-before
		c.inputs.add(entry)
	}
	in.table.Source, in.byteCount, in.isLoaded = logical.MemoryRows(entry.rows), entry.byteCount, true
	if in.IsLeaf {
		c.session.Origins[in.table] = c.session.Run(c.ctx, "createDataFrame", in.plan)
	}
	return nil
}

// hashFiles returns the current value of in.fileHash.
func (c *actionCheck) hashFiles(in *input) (hash string) {
	if in.fileBytes >= 0 && in.fileBytes <= c.MaxInputBytes {
		hash, _ = c.session.Run(c.ctx, "hashFileRelation", in.plan).Decode[string]() // it fails if a file was deleted
	}
	return hash
}

func (c *actionCheck) readInput(in *input) ([]value.Row, error) {
	c.session.IgnoresOrder = true
	defer func() { c.session.IgnoresOrder = false }()
	q := c.query.ForSubplan(logical.NewScan(in.table, in.Name))
	result, err := c.newPlanEngine(q, c.newRerun(in.plan)).Run(c.ctx, q)
	if err != nil {
		return nil, err
	}
	return result.Rows, nil
}

// keepInputsInSpark makes each input that isSelected accepts a temporary view. One that is not a leaf is computed once.
func (c *actionCheck) keepInputsInSpark(isSelected func(*input) bool) error {
	for _, in := range c.listInputs() {
		if in.table.InEngine || !isSelected(in) {
			continue
		}
		dataFrame := c.session.Run(c.ctx, "createDataFrame", in.plan)
		if !in.IsLeaf {
			dataFrame = c.session.CreateCheckpoint(c.ctx, dataFrame)
		}
		c.session.Origins[in.table] = dataFrame
		if err := c.session.CreateTableView(c.ctx, c.dialect, in.table); err != nil {
			return fmt.Errorf("reading the input %s: %w", in.table.Name, err)
		}
		in.table.Source, in.table.InEngine, in.table.Temporary = engineSource{}, true, false
		in.isLoaded, in.fileHash = true, ""
	}
	return nil
}

// engineSource is the Source of an input whose rows stay in Spark.
type engineSource struct{ logical.MemoryRows }

func (engineSource) Scan(int, []int, func(value.Row) bool) error {
	return errors.New("the input is too large to transfer from Spark")
}

// findChangedInput returns an input that now has other rows than when it was loaded, or nil.
func (c *actionCheck) findChangedInput() *input {
	for _, in := range c.listInputs() {
		if in.table.InEngine || in.IsVolatile || slices.Contains(constantClasses, in.className) {
			continue
		}
		if in.fileHash != "" && in.fileHash == c.hashFiles(in) {
			continue
		}
		loadedRows, _ := in.table.Rows() // they are in memory
		rows, err := c.readInput(in)
		if err != nil || !compare.AreSameRows(c.query.ForSubplan(logical.NewScan(in.table, in.Name)), loadedRows, rows) {
			return in
		}
	}
	return nil
}

// inputCache holds the rows of the most recently used file inputs. It is safe for concurrent use.
type inputCache struct {
	mutex    sync.Mutex
	capacity int64
	// entries is ordered from the least recently used.
	entries []cachedInput
}

type cachedInput struct {
	key       string
	rows      []value.Row
	byteCount int64
}

func (c *inputCache) get(key string) (cachedInput, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	index := slices.IndexFunc(c.entries, func(entry cachedInput) bool { return entry.key == key })
	if index < 0 {
		return cachedInput{}, false
	}
	entry := c.entries[index]
	c.entries = append(slices.Delete(c.entries, index, index+1), entry)
	return entry, true
}

// maxCachedInputs bounds the entries of an inputCache, which is searched linearly.
const maxCachedInputs = 256

// add stores entry, unless its key is empty.
func (c *inputCache) add(entry cachedInput) {
	if entry.key == "" {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.entries = append(c.entries, entry)
	totalBytes := int64(0)
	for i, entry := range slices.Backward(c.entries) {
		totalBytes += entry.byteCount
		if totalBytes > c.capacity || len(c.entries)-i > maxCachedInputs {
			c.entries = slices.Delete(c.entries, 0, i+1)
			return
		}
	}
}
