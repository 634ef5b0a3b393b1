package sandbox

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAuditCountsEachEventOnceWhereverTheLogIsCut(t *testing.T) {
	const events = `{"verb":"patch","objectRef":{"resource":"pods","subresource":"status"}}
{"verb":"get","requestURI":"/apis?timeout=32s"}
{"verb":"patch","objectRef":{"resource":"pods","subresource":"status"}}
`
	dir := t.TempDir()
	for cut := range len(events) {
		audit, err := newAudit(dir)
		require.NoError(t, err)
		var counts map[string]int
		for _, written := range []string{events[:cut], events, events} {
			require.NoError(t, os.WriteFile(audit.log, []byte(written), 0o600))
			counts, err = audit.Requests()
			require.NoError(t, err)
		}
		require.Equal(t, map[string]int{"patch pods/status": 2, "get /apis": 1}, counts, cut)
	}
}
