package fn

import (
	"slices"

	"github.com/planlab/planlab/logical/dialect"
	"github.com/planlab/planlab/logical/value"
)

// higherOrderBinders maps a behaviour to the function that sets a call's lambdas, result type and evaluation.
// Each call returns NULL if its first input is NULL.
var higherOrderBinders = map[string]func(*HigherOrderCall){
	"transform": bindTransform, "filter": bindFilter, "zip_with": bindZipWith, "array_sort": bindComparatorSort,
	"exists": newQuantifierBinder(true), "forall": newQuantifierBinder(false), "aggregate": bindFold, "list_reduce": bindListReduce,
	"map_filter": bindMapFilter, "transform_keys": newMapTransformBinder(0), "transform_values": newMapTransformBinder(1),
	"map_zip_with": bindMapZipWith,
}

func (c *HigherOrderCall) getIndexType() value.Type {
	if c.dialect.WideCounts {
		return integer
	}
	return countType
}

func bindTransform(c *HigherOrderCall) {
	c.requireInputs(value.Array)
	c.resultType = value.ArrayType(c.addLambda(1, c.getItemType(0, 0), c.getIndexType()))
	c.evaluate = func(s *callSite, inputs []value.Value, lambdas []lambdaFunc) value.Value {
		items := slices.Clone(inputs[0].Items())
		for i, item := range items {
			items[i] = lambdas[0](item, value.NewInt(int64(i+s.FirstIndex)))
		}
		return newArray(items)
	}
}

func bindFilter(c *HigherOrderCall) {
	c.requireInputs(value.Array)
	c.addPredicate(1, c.getItemType(0, 0), c.getIndexType())
	c.resultType = c.Inputs[0].Type()
	c.evaluate = func(s *callSite, inputs []value.Value, lambdas []lambdaFunc) value.Value {
		var items []value.Value
		for i, item := range inputs[0].Items() {
			if lambdas[0](item, value.NewInt(int64(i+s.FirstIndex))).IsTrue() {
				items = append(items, item)
			}
		}
		return newArray(items)
	}
}

// newQuantifierBinder returns the binder of a three-valued OR or AND over the elements, which stops at shortCircuitValue.
func newQuantifierBinder(shortCircuitValue bool) func(*HigherOrderCall) {
	return func(c *HigherOrderCall) {
		c.requireInputs(value.Array)
		c.addPredicate(1, c.getItemType(0, 0))
		c.resultType = boolean
		c.evaluate = func(_ *callSite, inputs []value.Value, lambdas []lambdaFunc) value.Value {
			result := value.NewBool(!shortCircuitValue)
			for _, item := range inputs[0].Items() {
				if v := lambdas[0](item); v.IsNull() {
					result = null
				} else if v.IsTrue() == shortCircuitValue {
					return v
				}
			}
			return result
		}
	}
}

func bindZipWith(c *HigherOrderCall) {
	c.requireInputs(value.Array, value.Array)
	c.resultType = value.ArrayType(c.addLambda(2, c.getItemType(0, 0), c.getItemType(1, 0)))
	c.evaluate = func(_ *callSite, inputs []value.Value, lambdas []lambdaFunc) value.Value {
		if inputs[1].IsNull() {
			return null
		}
		length := max(len(inputs[0].Items()), len(inputs[1].Items()))
		left, right := make([]value.Value, length), make([]value.Value, length)
		copy(left, inputs[0].Items())
		copy(right, inputs[1].Items())
		for i := range left {
			left[i] = lambdas[0](left[i], right[i])
		}
		return newArray(left)
	}
}

// bindComparatorSort binds a stable sort. The result of an inconsistent comparator depends on the engine's algorithm.
func bindComparatorSort(c *HigherOrderCall) {
	c.requireInputs(value.Array)
	if t := c.addLambda(2, c.getItemType(0, 0), c.getItemType(0, 0)); t.Kind != value.Int {
		throwBindError("the comparator of array_sort must return an integer, got type %s", t)
	}
	c.resultType = c.Inputs[0].Type()
	c.evaluate = func(_ *callSite, inputs []value.Value, lambdas []lambdaFunc) value.Value {
		compare := func(a, b value.Value) int {
			order := lambdas[0](a, b)
			if order.IsNull() {
				throwOrReturnNull(dialect.Fails, "the comparator of array_sort returned NULL for %s and %s", a.Quoted(), b.Quoted())
			}
			return order.Sign()
		}
		return newArray(slices.SortedStableFunc(slices.Values(inputs[0].Items()), func(a, b value.Value) int {
			order := compare(a, b)
			if order != -compare(b, a) && !a.Equal(b) {
				throwUnmodelled("array_sort with a comparator that is not antisymmetric for %s and %s", a.Quoted(), b.Quoted())
			}
			return order
		}))
	}
}

// addReducer analyzes a lambda of an accumulator and an element. A result of another type than the accumulator's is not modelled.
func (c *HigherOrderCall) addReducer(types ...value.Type) {
	c.resultType = types[0]
	if t := c.addLambda(2, types...); !t.Equal(c.resultType) {
		c.markUnmodelled("a lambda that returns " + t.String() + " for an accumulator of type " + c.resultType.String())
	}
}

func foldItems(accumulator value.Value, items []value.Value, reducer lambdaFunc) value.Value {
	for _, item := range items {
		accumulator = reducer(accumulator, item)
	}
	return accumulator
}

// bindFold binds aggregate(array, initial, merge[, finish]).
func bindFold(c *HigherOrderCall) {
	c.requireInputs(value.Array, value.Any)
	c.addReducer(c.Inputs[1].Type(), c.getItemType(0, 0))
	if c.lambdaCount > 1 {
		c.resultType = c.addLambda(1, c.resultType)
	}
	c.evaluate = func(_ *callSite, inputs []value.Value, lambdas []lambdaFunc) value.Value {
		result := foldItems(inputs[1], inputs[0].Items(), lambdas[0])
		if len(lambdas) > 1 {
			return lambdas[1](result)
		}
		return result
	}
}

// bindListReduce binds list_reduce(list, merge[, initial]), whose initial value defaults to the first element.
func bindListReduce(c *HigherOrderCall) {
	c.requireInputs([]value.Kind{value.Array, value.Any}[:min(max(len(c.Inputs), 1), 2)]...)
	element := c.getItemType(0, 0)
	accumulator := element
	if len(c.Inputs) > 1 {
		accumulator = c.Inputs[1].Type()
	}
	c.addReducer(accumulator, element, integer)
	if len(c.Lambdas[0].Parameters) > 2 || !accumulator.Equal(element) {
		c.markUnmodelled("list_reduce with an index parameter, or with an initial value of another type than the elements")
	}
	c.evaluate = func(_ *callSite, inputs []value.Value, lambdas []lambdaFunc) value.Value {
		items := slices.Concat(inputs[1:], inputs[0].Items())
		if len(items) == 0 {
			return throwOrReturnNull(dialect.Fails, "list_reduce requires a non-empty list or an initial value")
		}
		return foldItems(items[0], items[1:], lambdas[0])
	}
}

func bindMapFilter(c *HigherOrderCall) {
	c.requireInputs(value.Map)
	c.addPredicate(2, c.getItemType(0, 0), c.getItemType(0, 1))
	c.resultType = c.Inputs[0].Type()
	c.evaluate = func(_ *callSite, inputs []value.Value, lambdas []lambdaFunc) value.Value {
		var items []value.Value
		for entry := range slices.Chunk(inputs[0].Items(), 2) {
			if lambdas[0](entry...).IsTrue() {
				items = append(items, entry...)
			}
		}
		return value.NewList(value.Map, items)
	}
}

// newMapTransformBinder returns the binder of a function that replaces the keys of a map if item is 0, and its values if item is 1.
func newMapTransformBinder(item int) func(*HigherOrderCall) {
	return func(c *HigherOrderCall) {
		c.requireInputs(value.Map)
		types := []value.Type{c.getItemType(0, 0), c.getItemType(0, 1)}
		types[item] = c.addLambda(2, types...)
		c.resultType = value.MapType(types[0], types[1])
		c.evaluate = func(s *callSite, inputs []value.Value, lambdas []lambdaFunc) value.Value {
			items := slices.Clone(inputs[0].Items())
			for entry := range slices.Chunk(items, 2) {
				entry[item] = lambdas[0](entry...)
			}
			keys := takeAlternate(items, 0)
			if slices.ContainsFunc(keys, value.Value.IsNull) || len(deduplicateItems(s.Collation, keys)) < len(keys) {
				return throwOrReturnNull(dialect.Fails, "the keys that transform_keys computes must be distinct and not NULL")
			}
			return value.NewList(value.Map, items)
		}
	}
}

func bindMapZipWith(c *HigherOrderCall) {
	c.requireInputs(value.Map, value.Map)
	keyType := c.getItemType(0, 0)
	if !keyType.Equal(c.getItemType(1, 0)) {
		c.markUnmodelled("map_zip_with of maps with different key types")
	}
	c.resultType = value.MapType(keyType, c.addLambda(3, keyType, c.getItemType(0, 1), c.getItemType(1, 1)))
	c.evaluate = func(s *callSite, inputs []value.Value, lambdas []lambdaFunc) value.Value {
		if inputs[1].IsNull() {
			return null
		}
		var entries []value.Row // each holds a key and its value in both maps
		indexes := map[string]int{}
		for side, input := range inputs {
			for entry := range slices.Chunk(input.Items(), 2) {
				key := string(s.Collation.AppendKey(nil, entry[0]))
				if _, exists := indexes[key]; !exists {
					indexes[key], entries = len(entries), append(entries, value.Row{entry[0], null, null})
				}
				entries[indexes[key]][side+1] = entry[1]
			}
		}
		var items []value.Value
		for _, entry := range entries {
			items = append(items, entry[0], lambdas[0](entry...))
		}
		return value.NewList(value.Map, items)
	}
}
