package logical

// Outline is a plan of any stage or engine, as a graph of lines of text.
type Outline struct {
	Text string
	// Key, if not empty, replaces Text when operators are compared.
	Key string
	// Note holds statistics to display beside Text. Warning describes a potential problem.
	Note, Warning string
	// Rows is the operator's output row count. It is valid only if Counted is true.
	Rows    int64
	Counted bool
	Inputs  []*Outline
	// Shared is the name of a node that may be an input of several nodes.
	Shared string
	// SameAs, on a node with no inputs, is another node whose subtree this one repeats with different generated ids.
	SameAs *Outline
	// Omitted, on a node with no inputs, holds the subtrees that folding removed from under it.
	Omitted []*Outline
	// Plan is the logical operator that the node represents, or nil.
	Plan Plan
}

// NewOutline returns q's outline. A view is one shared node.
func NewOutline(q *Query) *Outline {
	o := outlineBuilder{views: map[*View]*Outline{}}
	for _, view := range CollectViews(q.Plan) {
		o.formatter = &Formatter{}
		o.views[view] = o.buildNode(view.Plan)
		o.views[view].Shared = view.Name
	}
	o.formatter = &Formatter{}
	root := o.buildNode(q.Plan)
	if len(q.Order) == 0 {
		return root
	}
	text := "Output " + o.formatter.FormatColumns(q.Columns()) + " by " + o.formatter.FormatOrder(q.Order)
	return &Outline{Text: text, Inputs: []*Outline{root}}
}

// ShallowOutline returns p's outline without those of its views.
func ShallowOutline(p Plan) *Outline {
	return (&outlineBuilder{formatter: &Formatter{Plain: true}}).buildNode(p)
}

// Walk visits each node once, after its inputs.
func (o *Outline) Walk(visit func(*Outline)) {
	seen := map[*Outline]bool{}
	var walk func(*Outline)
	walk = func(node *Outline) {
		if !seen[node] {
			seen[node] = true
			for _, in := range node.Inputs {
				walk(in)
			}
			visit(node)
		}
	}
	walk(o)
}

type outlineBuilder struct {
	formatter *Formatter
	views     map[*View]*Outline
}

func (o *outlineBuilder) buildNode(p Plan) *Outline {
	node := &Outline{Plan: p}
	for _, in := range Inputs(p) {
		node.Inputs = append(node.Inputs, o.buildNode(in))
	}
	for _, s := range CollectSubqueries(p) {
		node.Inputs = append(node.Inputs, &Outline{Text: o.formatter.FormatSubquery(s) + ":", Inputs: []*Outline{o.buildNode(s.Plan)}})
	}
	if ref, ok := p.(*ViewRef); ok && o.views[ref.View] != nil {
		node.Inputs = []*Outline{o.views[ref.View]}
	}
	node.Text = o.formatter.FormatOperator(p)
	return node
}
