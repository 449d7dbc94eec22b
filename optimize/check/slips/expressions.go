package slips

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"playc/ir/value"
	"playc/optimize/finding"
	"playc/parse/jinja"
	"playc/parse/playbook"
)

var bareTernary = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\{\{ *not|==|!=|['"] in|\{\{ *[\w.]+ and) +[\w.]+ *\| *(ansible\.builtin\.)?ternary\( *['"]`)
})

// Template looks through a template. One that does not parse is the walk's to report.
func (r Reporter) Template(source value.Str) {
	// The tree has no parentheses, which alone tell this from a comparison with what ternary gives.
	if strings.Contains(source.Text, "ternary") && !strings.Contains(source.Text, "\n") && bareTernary().MatchString(source.Text) {
		r.tell(finding.MisboundFilter, source.Pos(), "put the whole condition in parentheses", "'ternary' takes only the operand before it, and not the whole condition")
	}
	if mayHaveSlips(source.Text) {
		t, _ := jinja.Parse(source, jinja.Syntax{})
		jinja.Walk(r.node, t.Body...)
	}
}

// Conditions looks through conditionals that must all hold.
func (r Reporter) Conditions(conditions []value.Value) {
	var all []jinja.Expr
	for _, condition := range conditions {
		if source, ok := condition.(value.Str); ok && source.IsTemplate() {
			r.Template(source)
		} else if ok && mayHaveSlips(source.Text) {
			if x, err := jinja.ParseExpression(source); err == nil {
				all = append(all, operands(x, "and")...)
				r.tested(x)
				jinja.Walk(r.node, x)
			}
		}
	}
	r.exclusive(all, "==")
}

// mayHaveSlips spares most templates a second parse.
func mayHaveSlips(text string) bool {
	return slices.ContainsFunc([]string{"==", "!=", " in ", "not ", " or ", " and ", " is ", "if "}, func(word string) bool { return strings.Contains(text, word) }) &&
		strings.ContainsAny(text, `'"`) || pipesLiteral(text) || strings.Contains(text, "defined") || strings.Contains(text, " or ") ||
		strings.Count(text, "== ") > 1
}

func pipesLiteral(text string) bool {
	for _, before := range strings.Split(text, "|")[:strings.Count(text, "|")] {
		if before = strings.TrimRight(before, " "); before != "" && strings.IndexByte(`'"0123456789`, before[len(before)-1]) >= 0 {
			return true
		}
	}
	return false
}

func (r Reporter) node(n jinja.Node) bool {
	switch n := n.(type) {
	case *jinja.If:
		r.tested(n.Test)
		r.quoted(n.Test)
	case *jinja.Choice:
		r.tested(n.Test)
		r.quoted(n.Test)
	case *jinja.Compare:
		r.misbound(n.Ops[0], n.Operands[0], n.Operands[1])
		r.factValues(n)
		r.twoTexts(n)
	case *jinja.Tilde:
		r.misbound("~", n.Items[0], n.Items[len(n.Items)-1])
	case *jinja.Binary:
		if r.misbound(n.Op, n.X, n.Y); n.Op == "and" {
			r.exclusive(operands(n, "and"), "==")
		} else if n.Op == "or" {
			r.exclusive(operands(n, "or"), "!=")
		}
	case *jinja.Filter:
		if _, quoted := text(n.X); quoted && n.Test && (n.Name == "defined" || n.Name == "undefined") {
			r.tell(finding.ConstantCondition, n.X.Position(), "take the quotes away", "text in quotes is always defined")
		}
	}
	return true
}

// operands flattens a chain of `and` or of `or`.
func operands(x jinja.Expr, op string) []jinja.Expr {
	if b, ok := x.(*jinja.Binary); ok && b.Op == op {
		return append(operands(b.X, op), operands(b.Y, op)...)
	}
	return []jinja.Expr{x}
}

func text(x jinja.Expr) (string, bool) {
	if c, ok := x.(*jinja.Const); ok {
		s, ok := c.Value.(value.Str)
		return s.Text, ok
	}
	return "", false
}

// scalar spells a constant that is text or a whole number.
func scalar(x jinja.Expr) (string, bool) {
	if c, ok := x.(*jinja.Const); ok && c.Value.TypeName() == "int" {
		return value.Text(c.Value), true
	}
	return text(x)
}

// tested looks for quoted text among the parts of a condition.
func (r Reporter) tested(x jinja.Expr) {
	var parts []jinja.Expr
	if b, ok := x.(*jinja.Binary); ok && (b.Op == "and" || b.Op == "or") {
		parts = []jinja.Expr{b.X, b.Y}
		if last, ok := b.Y.(*jinja.Const); ok && b.Op == "or" && value.IsNumber(last.Value) && last.Value != value.True && last.Value != value.False {
			if _, compares := b.X.(*jinja.Compare); compares {
				r.tell(finding.ConstantCondition, last.Position(), "use 'in' with a list", "the number stands alone, and is not compared with anything")
			}
		}
	} else if u, ok := x.(*jinja.Unary); ok && u.Op == "not" {
		parts = []jinja.Expr{u.X}
	}
	for _, part := range parts {
		r.quoted(part)
		r.tested(part)
	}
}

func (r Reporter) quoted(condition jinja.Expr) {
	if s, quoted := text(condition); quoted && s != "" && !value.HasMarkers(s) {
		r.tell(finding.ConstantCondition, condition.Position(), "compare it with something, or take the quotes away", "text in quotes is always true, whatever it says")
	}
}

// twoTexts looks for a comparison in which the variable is in quotes too.
func (r Reporter) twoTexts(c *jinja.Compare) {
	left, first := text(c.Operands[0])
	if right, second := text(c.Operands[1]); first && second && !value.HasMarkers(left+right) {
		r.tell(finding.ConstantCondition, c.Position(), "take the quotes off the variable", "both sides are text in quotes, so the outcome is always the same")
	}
}

// spelling writes a variable with its fields and plain filters, or gives "".
func spelling(x jinja.Expr) string {
	extend := func(owner jinja.Expr, part string) string {
		if s := spelling(owner); s != "" {
			return s + part
		}
		return ""
	}
	switch x := x.(type) {
	case *jinja.Name:
		return x.Name
	case *jinja.Attr:
		return extend(x.X, "."+x.Name)
	case *jinja.Item:
		if key, ok := text(x.Key); ok {
			return extend(x.X, "."+key)
		}
	case *jinja.Filter:
		if !x.Test && len(x.Positional)+len(x.Named) == 0 && x.Name != "random" {
			return extend(x.X, "|"+x.Name)
		}
	}
	return ""
}

// testsDefined returns the variable of a test such as `x is not defined`, and whether it holds where that is defined.
func testsDefined(x jinja.Expr) (name string, defined bool) {
	if u, ok := x.(*jinja.Unary); ok && u.Op == "not" {
		name, defined = testsDefined(u.X)
		return name, !defined
	} else if f, ok := x.(*jinja.Filter); ok && f.Test && (f.Name == "defined" || f.Name == "undefined") {
		return spelling(f.X), f.Name == "defined"
	}
	return "", false
}

// firstRead returns the variable that an operand cannot do without, or "".
func firstRead(x jinja.Expr) string {
	switch x := x.(type) {
	case *jinja.Unary:
		return firstRead(x.X)
	case *jinja.Compare:
		return firstRead(x.Operands[0])
	case *jinja.Filter:
		if !x.Test && (x.Name == "bool" || x.Name == "length" || x.Name == "int") {
			return firstRead(x.X)
		}
		return ""
	}
	return spelling(x)
}

// exclusive looks through the operands of `and`, with op "==", or of `or`, with "!=": for one value that is to equal two constants
// at once or to differ from one or the other, and for a read of what is undefined.
func (r Reporter) exclusive(parts []jinja.Expr, op string) {
	wanted, absent := map[string]string{}, map[string]bool{}
	for _, part := range parts {
		if name := firstRead(part); absent[name] {
			r.tell(finding.ConstantCondition, part.Position(), "check the test before it", "this is only reached where '%s' is undefined, and then fails", name)
		}
		if name, defined := testsDefined(part); name != "" && defined == (op == "!=") {
			absent[name] = true
		}
		c, ok := part.(*jinja.Compare)
		if !ok || len(c.Ops) != 1 || c.Ops[0] != op {
			continue
		}
		name := spelling(c.Operands[0])
		literal, constant := scalar(c.Operands[1])
		variable := strings.TrimSuffix(name, "|lower")
		if earlier, seen := wanted[variable]; name == "" || !constant {
			continue
		} else if !seen || strings.EqualFold(earlier, literal) {
			wanted[variable] = literal
		} else if op == "==" {
			r.tell(finding.ConstantCondition, c.Position(), "join them with 'or', or use 'in'", "this is never true: '%s' cannot equal two values at once", variable)
		} else {
			r.tell(finding.ConstantCondition, c.Position(), "join them with 'and', or use 'not in'", "this is always true: '%s' differs from one value or the other", variable)
		}
	}
}

// misbound looks for a filter on the literal right of an operator, where it can only have been meant for the whole.
func (r Reporter) misbound(op string, left, right jinja.Expr) {
	f, _ := right.(*jinja.Filter)
	for f != nil {
		inner, chained := f.X.(*jinja.Filter)
		if !chained {
			break
		}
		f = inner
	}
	if _, constant := left.(*jinja.Const); f == nil || f.Test || constant && op != "~" && op != "+" {
		return
	}
	literal, ok := f.X.(*jinja.Const)
	if !ok {
		return
	}
	_, isText := literal.Value.(value.Str)
	_, isFloat := literal.Value.(value.Float)
	name, wrong := playbook.ShortName(f.Name), false
	switch op {
	case "==", "!=", "<", "<=", ">", ">=", "in", "not in":
		wrong = name == "ternary" || name == "default" || name == "d"
	case "/", "*", "+", "-", "~":
		wrong = !isText && (op == "/" || op == "*" && isFloat) && (name == "int" || name == "round") && !convertsToo(left, name) ||
			isText && slices.Contains([]string{"default", "d", "b64encode", "hash", "md5", "sha1", "checksum", "password_hash", "to_uuid", "realpath", "dirname", "basename"}, name)
	}
	if wrong {
		r.tell(finding.MisboundFilter, literal.Position(), "put the whole in parentheses", "'%s' takes only the literal before it, and not the result of '%s'", name, op)
	}
}

// convertsToo is true of `a | int / 2 | int`, whose author converts each operand, and not the result.
func convertsToo(left jinja.Expr, name string) bool {
	f, ok := left.(*jinja.Filter)
	return ok && f.Name == name
}

// factValues has what some facts can be. Other systems have further names, so only a near miss counts.
var factValues = map[string]string{
	"os_family":    "RedHat Debian Suse Archlinux Alpine Gentoo Darwin FreeBSD OpenBSD NetBSD Solaris Windows AIX",
	"distribution": "RedHat CentOS Fedora Rocky AlmaLinux OracleLinux Amazon Debian Ubuntu Archlinux Alpine Gentoo SLES MacOSX FreeBSD OpenBSD NetBSD",
	"system":       "Linux Darwin FreeBSD OpenBSD NetBSD SunOS",
}

func (r Reporter) factValues(c *jinja.Compare) {
	name, lowered := strings.CutSuffix(spelling(c.Operands[0]), "|lower")
	literals := c.Operands[1:2]
	if list, ok := literals[0].(*jinja.List); ok && strings.HasSuffix(c.Ops[0], "in") {
		literals = list.Items
	} else if c.Ops[0] != "==" && c.Ops[0] != "!=" {
		return
	}
	fact := strings.TrimPrefix(strings.TrimPrefix(name, "ansible_facts."), "ansible_")
	var written []string
	for _, literal := range literals {
		s, _ := text(literal)
		written = append(written, s)
	}
	for i, s := range written {
		right := ""
		if lowered {
			right = strings.ToLower(s)
		} else if fact != name {
			right = nameOfSystem(fact, s)
		}
		if right != "" && !slices.Contains(written, right) {
			r.tell(finding.ConstantCondition, literals[i].Position(), "write '"+right+"'", "'%s' is never '%s'", spelling(c.Operands[0]), s)
		}
	}
}

// nameOfSystem returns the value of a fact that is meant by a text, or "".
func nameOfSystem(fact, text string) string {
	for known := range strings.FieldsSeq(factValues[fact]) {
		if strings.EqualFold(known, strings.ReplaceAll(text, " ", "")) {
			return known
		}
	}
	if fact == "os_family" {
		return map[string]string{"Ubuntu": "Debian", "CentOS": "RedHat", "Fedora": "RedHat"}[text]
	}
	return ""
}
