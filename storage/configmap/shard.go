package configmap

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/storage"
)

// The records share one entry of binaryData, because the API server tracks an
// owner for every entry. Each is its key, version and value, and each of those
// follows its length in four bytes, big-endian.
const (
	storeLabel   = "podfit.io/store"
	formatEntry  = "format"
	format       = "1"
	objectsEntry = "objects"
	recordsEntry = "records"
	lengthSize   = 4

	// capacity leaves room for the other entries within the API server's 1 MiB.
	capacity = 1<<20 - 1<<10
	// reserve is the part of that room which a change may ask for.
	reserve = 768
)

// shard is one ConfigMap and the records in it.
type shard struct {
	object  *corev1.ConfigMap
	exists  bool
	records map[string]storage.Record
}

// read returns an empty shard where the ConfigMap does not exist yet.
func (s *Store) read(ctx context.Context, index int) (*shard, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	name := s.name + "-" + strconv.Itoa(index)
	object, err := s.client.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &shard{
			object: &corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{storeLabel: s.name}},
				Data:       map[string]string{formatEntry: format, objectsEntry: strconv.Itoa(s.objects)},
			},
			records: map[string]storage.Record{},
		}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read ConfigMap %s: %w", name, err)
	}
	records, err := s.unpack(object)
	if err != nil {
		return nil, fmt.Errorf("read ConfigMap %s: %w", name, err)
	}
	if index == 0 {
		s.agreed.Store(true)
	}
	return &shard{object: object, exists: true, records: records}, nil
}

// errRaced means that a ConfigMap changed between its read and its write.
var errRaced = errors.New("other writers keep changing it")

func (s *Store) save(ctx context.Context, shard *shard) (err error) {
	shard.object.BinaryData = map[string][]byte{recordsEntry: shard.encode()}
	if shard.exists {
		_, err = s.client.Update(ctx, shard.object, metav1.UpdateOptions{})
	} else {
		_, err = s.client.Create(ctx, shard.object, metav1.CreateOptions{})
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || shard.exists && apierrors.IsNotFound(err) {
		err = errRaced
	}
	if err != nil {
		return fmt.Errorf("write ConfigMap %s: %w", shard.object.Name, err)
	}
	return nil
}

func (s *Store) unpack(object *corev1.ConfigMap) (map[string]storage.Record, error) {
	switch {
	case object.Labels[storeLabel] != s.name:
		return nil, fmt.Errorf("it lacks the label %s=%s, so it is not this store's; choose another name", storeLabel, s.name)
	case object.Data[formatEntry] != format:
		return nil, fmt.Errorf("it has format %.16q, and this version of podfit reads %q", object.Data[formatEntry], format)
	case object.Data[objectsEntry] != strconv.Itoa(s.objects):
		return nil, fmt.Errorf("the store was made with %.16s objects, not %d", object.Data[objectsEntry], s.objects)
	}
	records := map[string]storage.Record{}
	for rest := object.BinaryData[recordsEntry]; len(rest) > 0; {
		var fields [3][]byte
		for i := range fields {
			if len(rest) < lengthSize || uint64(binary.BigEndian.Uint32(rest)) > uint64(len(rest)-lengthSize) {
				return nil, errors.New("it is damaged: a record runs past the end")
			}
			end := lengthSize + int(binary.BigEndian.Uint32(rest))
			fields[i], rest = rest[lengthSize:end:end], rest[end:]
		}
		key, version := string(fields[0]), storage.Version(fields[1])
		if _, repeated := records[key]; repeated || key == "" || version == "" {
			return nil, errors.New("it is damaged: a record has no key of its own or no version")
		}
		records[key] = storage.Record{Key: key, Version: version, Value: fields[2]}
	}
	return records, nil
}

func (s *shard) encode() []byte {
	data := make([]byte, 0, s.size())
	for _, key := range slices.Sorted(maps.Keys(s.records)) {
		record := s.records[key]
		for _, field := range [][]byte{[]byte(key), []byte(record.Version), record.Value} {
			data = append(binary.BigEndian.AppendUint32(data, uint32(len(field))), field...)
		}
	}
	return data
}

func (s *shard) size() int {
	size := 0
	for _, record := range s.records {
		size += encodedSize(record)
	}
	return size
}

// encodedSize is 0 for a record that does not exist.
func encodedSize(record storage.Record) int {
	if record.Version == "" {
		return 0
	}
	return 3*lengthSize + len(record.Key) + len(record.Version) + len(record.Value)
}
