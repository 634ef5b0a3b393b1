package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

type kind string

const (
	negatedCondition kind = "negate"
	droppedWatch     kind = "unwatch"
	droppedWrite     kind = "unwrite"
	firstItemOnly    kind = "first-only"
)

var kinds = []kind{negatedCondition, droppedWatch, droppedWrite, firstItemOnly}

const switchPackage = "github.com/olmconform/olmconform/reference/internal/mutant"

// The methods of kube.Controller that add a watch, and those of clients that write.
var (
	watchMethods = []string{"For", "Owns", "Watches", "WatchesEach", "Handles", "HandlesEach", "Follows"}
	writeMethods = []string{
		"Apply", "Converge", "Create", "Delete", "Ensure", "Patch", "PatchChange", "Recreate", "Relabel", "Remove", "Update", "UpdateStatus",
	}
)

// A mutant is one small change to the reference.
type mutant struct {
	// id has no line number, so that it outlasts edits elsewhere.
	id   string
	kind kind
	file string
	line int
	// number is what switches it on.
	number     int
	insertions []insertion
}

// An insertion adds text, in which # stands for the mutant's number. None adds a line.
type insertion struct {
	offset int
	text   string
}

// generator finds the mutants of one file.
type generator struct {
	path     string
	source   []byte
	lines    *token.File
	function string
	labels   map[ast.Stmt]token.Pos
	seen     map[string]int
	mutants  []*mutant
}

// generate returns a file's mutants, each before those that lie within it.
func generate(path string, source []byte) ([]*mutant, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	g := generator{path: path, source: source, lines: files.File(file.Pos()), labels: map[ast.Stmt]token.Pos{}, seen: map[string]int{}}
	for _, declaration := range file.Decls {
		g.function = "var"
		if function, ok := declaration.(*ast.FuncDecl); ok {
			g.function = function.Name.Name
		}
		ast.Inspect(declaration, g.visit)
	}
	return g.mutants, nil
}

func (g *generator) visit(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.IfStmt:
		g.negate(n.Cond)
	case *ast.SwitchStmt:
		for _, clause := range n.Body.List {
			if conditions := clause.(*ast.CaseClause).List; n.Tag == nil && len(conditions) == 1 {
				g.negate(conditions[0])
			}
		}
	case *ast.LabeledStmt:
		g.labels[n.Stmt] = n.Pos()
	case *ast.RangeStmt:
		g.add(firstItemOnly, n.X.Pos(), n.X.End(), g.at(cmp.Or(g.labels[n], n.Pos()), "var later# bool; "),
			g.at(n.Body.Lbrace+1, " if later# && mutant.On(#) { break }; later# = true;"))
	case *ast.CallExpr:
		switch method, ok := n.Fun.(*ast.SelectorExpr); {
		case !ok:
		case slices.Contains(watchMethods, method.Sel.Name) && isController(method.X):
			g.add(droppedWatch, method.Sel.Pos(), n.End(),
				g.at(method.Sel.Pos(), "Unless(mutant.On(#), func(c# *kube.Controller) *kube.Controller { return c#."), g.at(n.End(), " })"))
		case slices.Contains(writeMethods, method.Sel.Name) && len(n.Args) > 0 && isNamed(n.Args[0], "ctx"):
			g.add(droppedWrite, method.Sel.Pos(), n.End(), g.at(n.Pos(), "mutant.Write(#, func() error { return "), g.at(n.End(), " })"))
		}
	}
	return true
}

// negate passes over "err != nil": any scenario kills that mutant, which would flatter the suite.
func (g *generator) negate(condition ast.Expr) {
	if test, ok := condition.(*ast.BinaryExpr); !ok || !isNamed(test.X, "err") || !isNamed(test.Y, "nil") {
		g.add(negatedCondition, condition.Pos(), condition.End(), g.at(condition.Pos(), "mutant.On(#) != ("), g.at(condition.End(), ")"))
	}
}

// isController recognises a chain of calls that starts at Manager.Controller, or at a variable named controller.
func isController(receiver ast.Expr) bool {
	if call, ok := receiver.(*ast.CallExpr); ok {
		method, ok := call.Fun.(*ast.SelectorExpr)
		return ok && (method.Sel.Name == "Controller" || isController(method.X))
	}
	return isNamed(receiver, "controller")
}

func isNamed(expression ast.Expr, name string) bool {
	identifier, ok := expression.(*ast.Ident)
	return ok && identifier.Name == name
}

func (g *generator) at(position token.Pos, text string) insertion {
	return insertion{g.lines.Offset(position), text}
}

// add names the mutant after the first line of the code between from and to.
func (g *generator) add(k kind, from, to token.Pos, insertions ...insertion) {
	code, _, _ := strings.Cut(string(g.source[g.lines.Offset(from):g.lines.Offset(to)]), "\n")
	id := fmt.Sprintf("%s %s: %s %s", strings.TrimPrefix(g.path, sourceDir+"/"), g.function, k, code)
	if g.seen[id]++; g.seen[id] > 1 {
		id += fmt.Sprintf(" (%d)", g.seen[id])
	}
	g.mutants = append(g.mutants, &mutant{id: id, kind: k, file: g.path, line: g.lines.Line(from), insertions: insertions})
}

// instrument puts each of a file's mutants behind its switch.
func instrument(source []byte, mutants []*mutant) ([]byte, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, parser.PackageClauseOnly)
	if err != nil {
		return nil, err
	}
	all := []insertion{{files.Position(file.Name.End()).Offset, fmt.Sprintf("; import %q", switchPackage)}}
	numbered := func(m *mutant, i int) insertion {
		return insertion{m.insertions[i].offset, strings.ReplaceAll(m.insertions[i].text, "#", fmt.Sprint(m.number))}
	}
	// Where mutants share an offset, the inner one ends first and begins last.
	for _, m := range slices.Backward(mutants) {
		all = append(all, numbered(m, 1))
	}
	for _, m := range mutants {
		all = append(all, numbered(m, 0))
	}
	slices.SortStableFunc(all, func(a, b insertion) int { return a.offset - b.offset })
	var out []byte
	done := 0
	for _, one := range all {
		out, done = append(append(out, source[done:one.offset]...), one.text...), one.offset
	}
	return append(out, source[done:]...), nil
}
