package fault

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestValidateNamesTheMistake(t *testing.T) {
	for want, rule := range map[string]Rule{
		"needs verbs":           {Action: Drop},
		`unknown verb "post"`:   {Verbs: []string{"post"}, Action: Drop},
		`unknown action "hide"`: {Verbs: Writes, Action: "hide"},
		"cannot be dropped":     {Verbs: Reads, Action: Drop},
		"needs a delay":         {Verbs: Writes, Action: Drop, Delay: time.Second},
		"needs a status":        {Verbs: Writes, Action: Fail, Status: 200},
		"needs set or remove":   {Verbs: Writes, Action: Rewrite},
	} {
		require.ErrorContains(t, rule.Validate(), want)
	}
}

func TestCovers(t *testing.T) {
	for pattern, want := range map[string][2]bool{
		"pods": {true, false}, "pods/status": {false, true}, "pods/*": {true, true},
		"*": {true, false}, "*/status": {false, true}, "services/*": {false, false},
	} {
		rule := Rule{Verbs: Writes, Resources: []string{pattern}}
		require.Equal(t, want, [2]bool{rule.covers("patch", "pods", ""), rule.covers("patch", "pods", "status")}, pattern)
		require.False(t, rule.covers("get", "pods", ""))
	}
}

func TestEditFollowsListsAndMakesNoParents(t *testing.T) {
	object, err := jsonEncoding{}.decode([]byte(`{"refs": [{"conditions": [{"type": "A", "reason": "B"}]}, {"name": "bare"}]}`))
	require.NoError(t, err)
	set := map[string]any{"refs.*.conditions.*.type": "", "spec.approved": true}
	Rule{Set: set, Remove: []string{"refs.*.conditions.*.reason"}}.edit(object)
	edited, err := json.Marshal(object)
	require.NoError(t, err)
	require.JSONEq(t, `{"refs": [{"conditions": [{"type": ""}]}, {"name": "bare"}]}`, string(edited))
}
