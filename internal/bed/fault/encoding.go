package fault

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/yaml"
)

// encoding is a wire format of the Kubernetes API.
type encoding interface {
	decode(data []byte) (map[string]any, error)
	encode(object map[string]any) ([]byte, error)
	// readFrame returns the bytes of the next event of a watch.
	readFrame(stream *bufio.Reader) ([]byte, error)
	openFrame(frame []byte) (metav1.WatchEvent, error)
	makeFrame(event metav1.WatchEvent) ([]byte, error)
}

func encodingOf(contentType string) encoding {
	if strings.HasPrefix(contentType, runtime.ContentTypeProtobuf) {
		return protobufEncoding{}
	}
	return jsonEncoding{yaml: strings.Contains(contentType, "yaml")}
}

// jsonEncoding also serves server-side apply, whose YAML may as well be JSON.
type jsonEncoding struct{ yaml bool }

func (e jsonEncoding) decode(data []byte) (object map[string]any, err error) {
	if e.yaml {
		if data, err = yaml.YAMLToJSON(data); err != nil {
			return nil, err
		}
	}
	err = kubejson.Unmarshal(data, &object)
	return object, err
}

func (jsonEncoding) encode(object map[string]any) ([]byte, error) { return json.Marshal(object) }

func (jsonEncoding) readFrame(stream *bufio.Reader) ([]byte, error) { return stream.ReadBytes('\n') }

func (jsonEncoding) openFrame(frame []byte) (event metav1.WatchEvent, err error) {
	err = json.Unmarshal(frame, &event)
	return event, err
}

func (jsonEncoding) makeFrame(event metav1.WatchEvent) ([]byte, error) {
	frame, err := json.Marshal(event)
	return append(frame, '\n'), err
}

// protobufEncoding knows Kubernetes' built-in kinds, the only ones that are sent this way.
type protobufEncoding struct{}

var (
	builtIn            = builtInKinds()
	protobufSerializer = protobuf.NewSerializer(builtIn, builtIn)
)

func builtInKinds() *runtime.Scheme {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientscheme.AddToScheme, apiextensionsv1.AddToScheme, apiregistrationv1.AddToScheme)
	kinds.Register(metav1.AddMetaToScheme)
	utilruntime.Must(kinds.AddToScheme(scheme))
	return scheme
}

func (protobufEncoding) decode(data []byte) (map[string]any, error) {
	typed, kind, err := protobufSerializer.Decode(data, nil, nil)
	if err != nil {
		return nil, err
	}
	typed.GetObjectKind().SetGroupVersionKind(*kind)
	return runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
}

func (protobufEncoding) encode(object map[string]any) ([]byte, error) {
	typed, err := builtIn.New((&unstructured.Unstructured{Object: object}).GroupVersionKind())
	if err != nil {
		return nil, err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object, typed); err != nil {
		return nil, err
	}
	var data bytes.Buffer
	err = protobufSerializer.Encode(typed, &data)
	return data.Bytes(), err
}

// A protobuf frame starts with its length.
const lengthBytes = 4

func (protobufEncoding) readFrame(stream *bufio.Reader) ([]byte, error) {
	length, err := stream.Peek(lengthBytes)
	if err != nil {
		return nil, err
	}
	frame := make([]byte, lengthBytes+binary.BigEndian.Uint32(length))
	_, err = io.ReadFull(stream, frame)
	return frame, err
}

func (protobufEncoding) openFrame(frame []byte) (event metav1.WatchEvent, err error) {
	err = event.Unmarshal(frame[lengthBytes:])
	return event, err
}

func (protobufEncoding) makeFrame(event metav1.WatchEvent) ([]byte, error) {
	data, err := event.Marshal()
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...), err
}
