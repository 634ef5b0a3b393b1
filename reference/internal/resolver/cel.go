package resolver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/blang/semver/v4"
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/operator-framework/api/pkg/constraints"
)

// celCostLimit keeps one test of one bundle short, since it cannot be interrupted.
// Looking at one property costs about ten.
const celCostLimit = 100_000

// celEnvironment declares what the API's own environment does, which takes no cost limit.
var celEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable(constraints.PropertiesKey, cel.ListType(cel.MapType(cel.StringType, cel.DynType))),
		cel.Function("semver_compare",
			cel.Overload("semver_compare", []*cel.Type{cel.DynType, cel.DynType}, cel.IntType, cel.BinaryBinding(compareVersions))))
})

func compareVersions(left, right ref.Val) ref.Val {
	a, errA := semver.ParseTolerant(fmt.Sprint(left.Value()))
	b, errB := semver.ParseTolerant(fmt.Sprint(right.Value()))
	if err := cmp.Or(errA, errB); err != nil {
		return types.WrapErr(err)
	}
	return types.Int(a.Compare(b))
}

func compileCEL(rule string) (requirement, error) {
	env, err := celEnvironment()
	if err != nil {
		return requirement{}, err
	}
	ast, issues := env.Compile(rule)
	if issues.Err() != nil {
		return requirement{}, issues.Err()
	}
	if !ast.OutputType().IsExactType(cel.BoolType) {
		return requirement{}, fmt.Errorf("the rule %q is neither true nor false", rule)
	}
	program, err := env.Program(ast, cel.CostLimit(celCostLimit))
	return requirement{
		text: fmt.Sprintf("meets the rule %q", rule),
		matches: func(o *Operator) bool {
			var properties []map[string]any
			if json.Unmarshal(mustMarshal(o.properties), &properties) != nil {
				return false
			}
			// A rule that reads a field which the operator lacks, or passes the cost limit, is no match.
			met, _, err := program.Eval(map[string]any{constraints.PropertiesKey: properties})
			return err == nil && met == types.True
		},
	}, err
}
