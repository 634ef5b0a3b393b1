package unpack

import (
	"testing"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
)

// situation starts as a Job that began two minutes ago and has written nothing.
type situation struct {
	req       Request
	configMap *corev1.ConfigMap
	job       *batchv1.Job
}

var now = time.Unix(1_000_000, 0)

func newSituation() *situation {
	req := Request{Catalog: &v1alpha1.CatalogSource{}, Image: "bundle:tag", Timeout: 10 * time.Minute}
	s := &situation{req: req, configMap: &corev1.ConfigMap{}}
	s.configMap.ResourceVersion = "1"
	s.job = newJob(s.req, "own", s.configMap, nil)
	s.job.CreationTimestamp = metav1.NewTime(now.Add(-2 * time.Minute))
	return s
}

func (s *situation) fill(version string) {
	s.configMap.Data, s.configMap.ResourceVersion = map[string]string{"csv.yaml": ""}, version
}

func (s *situation) end(how batchv1.JobConditionType) {
	ended := metav1.NewTime(now.Add(-time.Minute))
	s.job.Status.Conditions = []batchv1.JobCondition{{Type: how, Status: corev1.ConditionTrue, LastTransitionTime: ended}}
}

func (s *situation) fail() {
	s.end(batchv1.JobFailed)
}

func TestJudge(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*situation)
		want   string
	}{
		"running":                        {func(*situation) {}, "wait"},
		"no Job":                         {func(s *situation) { s.job = nil }, "attempt"},
		"written":                        {func(s *situation) { s.fill("2") }, "done"},
		"old content of a tag":           {func(s *situation) { s.fill("1") }, "wait"},
		"old content, confirmed":         {func(s *situation) { s.fill("1"); s.end(batchv1.JobComplete) }, "done"},
		"old content of a tag, no Job":   {func(s *situation) { s.fill("1"); s.job = nil }, "attempt"},
		"old content of a digest":        {func(s *situation) { s.fill("1"); s.job, s.req.Image = nil, "bundle@sha256:0" }, "done"},
		"old content of a waiting plan":  {func(s *situation) { s.fill("1"); s.job, s.req.Reuse = nil, true }, "done"},
		"past this namespace's time-out": {func(s *situation) { s.req.Timeout = time.Minute }, "failed"},
		"a toleration is lacking":        {func(s *situation) { s.req.Tolerations = []corev1.Toleration{{Key: "zone"}} }, "attempt"},
		"failed":                         {func(s *situation) { s.fail() }, "failed"},
		"failed, retry not yet due":      {func(s *situation) { s.fail(); s.req.RetryInterval = time.Hour }, "failed"},
		"failed, retry due":              {func(s *situation) { s.fail(); s.req.RetryInterval = time.Second }, "attempt"},
		"failed, more time given":        {func(s *situation) { s.fail(); s.req.Timeout = 0 }, "attempt"},
		"failed, subscribed again":       {func(s *situation) { s.fail(); s.req.WantedSince = now }, "attempt"},
		"subscribed in the same second":  {func(s *situation) { s.fail(); s.req.WantedSince = now.Add(-time.Minute) }, "attempt"},
		"subscribed while it ran":        {func(s *situation) { s.fail(); s.req.WantedSince = now.Add(-90 * time.Second) }, "failed"},
		"subscribed while its pods ended": {func(s *situation) {
			s.fail()
			s.req.Timeout, s.req.WantedSince = 30*time.Second, now.Add(-80*time.Second)
		}, "attempt"},
		"failed, pull secret added": {func(s *situation) { s.fail(); s.req.Catalog.Spec.Secrets = []string{"pull"} }, "attempt"},
	} {
		s := newSituation()
		test.change(s)
		result, attempt := judge(s.req, s.configMap, s.job, now)
		got := map[string]bool{
			"attempt": attempt, "done": result.ConfigMap != nil, "failed": result.Failed, "wait": result.RecheckAfter > 0 && !result.Failed,
		}
		require.True(t, got[test.want], "%s: got %v", name, got)
	}
}

func TestNextJobSuitsEveryNamespace(t *testing.T) {
	s := newSituation()
	west, east := s.req, s.req
	west.Tolerations, east.Tolerations = []corev1.Toleration{{Key: "west"}}, []corev1.Toleration{{Key: "east"}}
	next := newJob(east, "own", s.configMap, nil)
	makeNextAttempt(next, newJob(west, "own", s.configMap, nil))
	require.True(t, suits(next, west))
	require.True(t, suits(next, east))
}

func TestJobIsRestricted(t *testing.T) {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	require.NoError(t, err)
	pod := newSituation().job.Spec.Template
	restricted := api.LevelVersion{Level: api.LevelRestricted, Version: api.LatestVersion()}
	result := policy.AggregateCheckResults(evaluator.EvaluatePod(restricted, &pod.ObjectMeta, &pod.Spec))
	require.True(t, result.Allowed, result.ForbiddenDetail())
}
