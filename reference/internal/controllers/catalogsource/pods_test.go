package catalogsource

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/olmconform/olmconform/reference/internal/kube"
	"github.com/olmconform/olmconform/reference/internal/registrypod"
)

// pod returns a ready, serving, up-to-date pod but for what the words of its name say.
func pod(name string) *corev1.Pod {
	is := func(word string) bool { return strings.Contains(name, word) }
	p := &corev1.Pod{}
	p.Name, p.Labels = name, map[string]string{registrypod.CatalogLabel: "c", registrypod.HashLabel: "wanted"}
	p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "registry-server", ImageID: "old"}}
	if !is("unready") {
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	if is("poll") {
		p.Labels[registrypod.CatalogLabel] = ""
	}
	if is("outdated") {
		p.Labels[registrypod.HashLabel] = "other"
	}
	if is("new image") {
		p.Status.ContainerStatuses[0].ImageID = "new"
	}
	if is("crashing") {
		p.Status.ContainerStatuses[0].State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
	}
	if is("evicted") {
		p.Status.Phase = corev1.PodFailed
	}
	return p
}

func TestAssignRoles(t *testing.T) {
	for _, test := range []struct {
		pods             []string
		serving, polling string
	}{
		{[]string{"fine"}, "fine", ""},
		{[]string{"newer", "duplicate"}, "newer", ""},
		{[]string{"outdated"}, "", ""},
		{[]string{"evicted"}, "", ""},
		{[]string{"unready poll", "fine"}, "fine", "unready poll"},
		{[]string{"unready crashing poll", "fine"}, "fine", ""},
		{[]string{"poll", "fine"}, "fine", ""},
		{[]string{"poll with new image", "fine"}, "poll with new image", ""},
		{[]string{"poll", "unready"}, "poll", ""},
		{[]string{"outdated poll with new image", "fine"}, "fine", ""},
	} {
		var pods []*corev1.Pod
		var want podRoles
		for _, name := range test.pods {
			p := pod(name)
			switch pods = append(pods, p); name {
			case test.serving:
				want.serving = p
			case test.polling:
				want.polling = p
			default:
				want.surplus = append(want.surplus, p)
			}
		}
		require.Equal(t, want, assignRoles(pods, "wanted", true), "%q", test.pods)
	}
}

func TestPullSecretsOfOthersAreKept(t *testing.T) {
	account := &corev1.ServiceAccount{ImagePullSecrets: []corev1.LocalObjectReference{{Name: "injected"}}}
	kube.SetPullSecrets(account, []string{"", "first"})
	kube.SetPullSecrets(account, []string{"second"})
	require.Equal(t, []corev1.LocalObjectReference{{Name: "injected"}, {Name: "second"}}, account.ImagePullSecrets)
}
