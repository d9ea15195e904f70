package report

// blockIndent is the indentation of a subsection's blocks, and of the content under a title.
const blockIndent = "  "

// WriteSection writes the name, summary and blocks of s.
func (t *TextWriter) WriteSection(s *Section) {
	t.isSectionStart = true
	t.writeSectionHeader(s, "")
	t.writeBlocks(s.Blocks, "")
	t.isSectionStart = false
}

func (t *TextWriter) writeSectionHeader(s *Section, indent string) {
	if s.Name != "" {
		t.writeLine(indent + t.applyStyle(Bold, Sanitize(s.Name)))
	}
	switch {
	case s.Label != "":
		t.WriteLabeled(indent, s.Style, s.Label, s.Summary)
	case s.Summary != "":
		t.WriteParagraph(indent, s.Summary)
	}
}

func (t *TextWriter) writeBlocks(blocks []Block, indent string) {
	for _, block := range blocks {
		block.writeText(t, indent)
	}
}

// writeTitle writes title as a heading, unless it is empty. It returns the indentation of the content that follows.
func (t *TextWriter) writeTitle(indent, title string) (contentIndent string) {
	if title == "" {
		return indent
	}
	if indent == "" {
		BlankLine{}.writeText(t, indent)
	}
	t.writeLine(indent + t.applyStyle(Bold, Sanitize(title)))
	return indent + blockIndent
}

func (s *Section) writeText(t *TextWriter, indent string) {
	BlankLine{}.writeText(t, indent)
	t.writeSectionHeader(s, indent)
	t.writeBlocks(s.Blocks, indent+blockIndent)
}

func (p Paragraph) writeText(t *TextWriter, indent string) { t.WriteParagraph(indent, string(p)) }

func (BlankLine) writeText(t *TextWriter, _ string) {
	if !t.isSectionStart {
		t.WriteBlankLine()
	}
}

func (PageOnly) writeText(*TextWriter, string) {}

func (RowFlow) writeText(*TextWriter, string) {}

func (f Field) writeText(t *TextWriter, indent string) {
	if f.Detail == "" {
		t.WriteLabeled(indent, Bold, f.Label, f.Text)
		return
	}
	if f.Text != "" {
		t.writeTruncated(indent + f.Label + ": " + f.Text)
	}
	t.WriteParagraph(indent+blockIndent, f.Detail)
}

func (c Code) writeText(t *TextWriter, indent string) {
	t.writeTitle(indent, c.Title)
	t.WriteVerbatim(indent+blockIndent, c.Text)
}

func (table TitledTable) writeText(t *TextWriter, indent string) {
	table = table.applyTextLimit()
	t.WriteTable(t.writeTitle(indent, table.FormatTitle()), table.Table)
}

func (p Plans) writeText(t *TextWriter, indent string) {
	for _, stage := range p.Stages {
		BlankLine{}.writeText(t, indent)
		t.WriteStage(FormatStageTitle(stage), stage)
	}
}

func (steps Steps) writeText(t *TextWriter, indent string) {
	for _, step := range steps {
		t.WriteEdits(t.writeTitle(indent, step.Title), step.Edits)
	}
}
