// Lists what the packages in the given folders export, a line for each name.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func oneLine(node ast.Node) string {
	var text strings.Builder
	if err := printer.Fprint(&text, token.NewFileSet(), node); err != nil {
		log.Fatal(err)
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func isOfExportedType(function *ast.FuncDecl) bool {
	return function.Recv == nil || ast.IsExported(strings.TrimPrefix(oneLine(function.Recv.List[0].Type), "*"))
}

func describeSpec(keyword token.Token, spec ast.Spec) []string {
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		if keyword == token.VAR {
			spec.Values = nil
		}
	case *ast.TypeSpec:
		if fields, ok := spec.Type.(*ast.StructType); ok {
			spec.Type = ast.NewIdent("struct")
			lines := []string{"type " + oneLine(spec)}
			for _, field := range fields.Fields.List {
				lines = append(lines, fmt.Sprint("type ", spec.Name, " field ", field.Names, " ", oneLine(field.Type)))
			}
			return lines
		}
	default:
		return nil
	}
	return []string{keyword.String() + " " + oneLine(spec)}
}

func describeFile(name string) (lines []string) {
	file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
	if err != nil {
		log.Fatal(err)
	}
	ast.FileExports(file)
	for _, declaration := range file.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			if declaration.Body = nil; isOfExportedType(declaration) {
				lines = append(lines, oneLine(declaration))
			}
		case *ast.GenDecl:
			for index, spec := range declaration.Specs {
				if constant, ok := spec.(*ast.ValueSpec); ok && constant.Values == nil {
					constant.Values = []ast.Expr{ast.NewIdent(fmt.Sprint("place ", index))}
				}
				lines = append(lines, describeSpec(declaration.Tok, spec)...)
			}
		}
	}
	return lines
}

func main() {
	for _, folder := range os.Args[1:] {
		names, err := filepath.Glob(filepath.Join(folder, "*.go"))
		if err != nil || names == nil {
			log.Fatal("no Go files in ", folder)
		}
		var lines []string
		for _, name := range names {
			if !strings.HasSuffix(name, "_test.go") {
				lines = append(lines, describeFile(name)...)
			}
		}
		slices.Sort(lines)
		for _, line := range slices.Compact(lines) {
			fmt.Println(folder+":", line)
		}
	}
}
