package node

import (
	"context"
	"runtime"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// Name is the name of the Node object.
const Name = "sandbox"

// register creates the Node. It has every usual role, as real operators ask for any of them.
func (n *Node) register(ctx context.Context) error {
	_, err := n.client.CoreV1().Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: Name, Labels: map[string]string{
			corev1.LabelHostname:                    Name,
			corev1.LabelOSStable:                    "linux",
			corev1.LabelArchStable:                  runtime.GOARCH,
			"beta.kubernetes.io/os":                 "linux",
			"beta.kubernetes.io/arch":               runtime.GOARCH,
			"node-role.kubernetes.io/control-plane": "",
			"node-role.kubernetes.io/master":        "",
			"node-role.kubernetes.io/worker":        "",
		}},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "Simulated"}},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	// Admission taints every new node as not ready, and no node controller is here to lift that.
	_, err = n.client.CoreV1().Nodes().Patch(ctx, Name, types.MergePatchType, []byte(`{"spec":{"taints":null}}`), metav1.PatchOptions{})
	return err
}

// schedule binds a pod to the node, or says in its status why it does not fit.
func (n *Node) schedule(ctx context.Context, pod *corev1.Pod) error {
	if len(pod.Spec.SchedulingGates) > 0 {
		return nil
	}
	node, err := n.nodes.Get(Name)
	if err != nil {
		return err
	}
	if why := misfit(pod, node); why != "" {
		status := pod.Status.DeepCopy()
		setCondition(status, corev1.PodCondition{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: why,
		})
		return n.writeStatus(ctx, pod, status)
	}
	return n.client.CoreV1().Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: Name},
	}, metav1.CreateOptions{})
}

// misfit says what keeps a pod off a node. Resources and affinity between pods play no part.
func misfit(pod *corev1.Pod, node *corev1.Node) string {
	if fits, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node); !fits {
		return "the node does not match the pod's node selector or affinity"
	}
	binding := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	taint, found := scheduling.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, pod.Spec.Tolerations, binding, false)
	if found {
		return "the pod does not tolerate the node's taint " + taint.ToString()
	}
	return ""
}
