package bolt

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"os"
	"slices"
)

// This file reads version 2 of bbolt's layout, with bounds checks. bbolt's own
// Check follows bad pointers, in a goroutine where nobody can catch the fault.
//
//	page     id:8 kind:2 count:2 overflow:4, then a header, a free list or elements
//	header   magic:4 version:4 pageSize:4 flags:4 root:8 sequence:8 freeList:8 pages:8 transaction:8 checksum:8
//	branch   offset:4 keySize:4 child:8
//	leaf     flags:4 offset:4 keySize:4 valueSize:4
//	bucket   root:8 sequence:8, then a leaf page if root is 0
const (
	magic          = 0xED0CDAED
	pageHeadSize   = 16
	headerSize     = 64
	elementSize    = 16
	bucketHeadSize = 16

	branchKind   = 0x01
	leafKind     = 0x02
	freeListKind = 0x10
	bucketFlag   = 0x01

	noFreeList  = math.MaxUint64
	minPageSize = 1 << 10
	maxDepth    = 64
)

func uint16At(b []byte, at uint64) uint64 { return uint64(binary.NativeEndian.Uint16(b[at:])) }
func uint32At(b []byte, at uint64) uint64 { return uint64(binary.NativeEndian.Uint32(b[at:])) }
func uint64At(b []byte, at uint64) uint64 { return binary.NativeEndian.Uint64(b[at:]) }

func verifyPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return verify(file, info.Size())
}

// verify checks that every page is either free or in the tree exactly once,
// that every offset is inside its page, and that the keys are in order.
func verify(file io.ReaderAt, size int64) error {
	head, err := currentHeader(file)
	if err != nil {
		return err
	}
	if head.pages > uint64(size)/head.pageSize {
		return damaged("it is truncated to %d bytes of %d", size, head.pages*head.pageSize)
	}
	v := verifier{file: file, pageSize: head.pageSize, used: make([]bool, head.pages)}
	v.used[0], v.used[1] = true, true
	if err := v.tree(head.root, nil, nil, 0); err != nil {
		return err
	}
	if head.freeList == noFreeList {
		return nil
	}
	if err := v.freeList(head.freeList); err != nil {
		return err
	}
	if lost := slices.Index(v.used, false); lost >= 0 {
		return damaged("page %d is neither in use nor free", lost)
	}
	return nil
}

type header struct{ pageSize, root, freeList, pages, transaction uint64 }

// currentHeader returns the later of the file's two headers. With one of them
// damaged bbolt would use the other, and so might silently undo the last write.
func currentHeader(file io.ReaderAt) (header, error) {
	first, firstErr := readHeader(file, 0)
	if firstErr != nil {
		first.pageSize = pageSize
	}
	second, secondErr := readHeader(file, int64(first.pageSize))
	switch {
	case errors.Is(firstErr, errNoHeader) && secondErr == nil:
		return header{}, damaged("its first header is missing")
	case errors.Is(firstErr, errNoHeader):
		return header{}, fmt.Errorf("%w: it is not a podfit state file", ErrFormat)
	case firstErr != nil:
		return header{}, firstErr
	case errors.Is(secondErr, errNoHeader):
		return header{}, damaged("its second header is missing")
	case secondErr != nil:
		return header{}, secondErr
	case second.transaction > first.transaction:
		return second, nil
	default:
		return first, nil
	}
}

var errNoHeader = errors.New("no header")

func readHeader(file io.ReaderAt, offset int64) (header, error) {
	page := make([]byte, pageHeadSize+headerSize)
	_, err := file.ReadAt(page, offset)
	fields := page[pageHeadSize:]
	hasMagic := uint32At(fields, 0) == magic
	switch {
	case err == io.EOF && (hasMagic || offset > 0):
		return header{}, damaged("it is truncated within its headers")
	case err != nil && err != io.EOF:
		return header{}, err
	case !hasMagic:
		return header{}, errNoHeader
	}
	head := header{
		pageSize: uint32At(fields, 8), root: uint64At(fields, 16), freeList: uint64At(fields, 32),
		pages: uint64At(fields, 40), transaction: uint64At(fields, 48),
	}
	checksum := fnv.New64a()
	checksum.Write(fields[:56])
	if checksum.Sum64() != uint64At(fields, 56) || head.pageSize < minPageSize || head.pages < 2 {
		return header{}, damaged("a header fails its checksum")
	}
	return head, nil
}

type verifier struct {
	file     io.ReaderAt
	pageSize uint64
	used     []bool
	// buffers has one page for each level of the tree.
	buffers [maxDepth][]byte
}

// claim marks a page as accounted for, which also ends any cycle.
func (v *verifier) claim(id uint64) error {
	if id >= uint64(len(v.used)) {
		return damaged("page %d is past its end", id)
	}
	if v.used[id] {
		return damaged("page %d is used twice", id)
	}
	v.used[id] = true
	return nil
}

// read claims and returns a page, with the pages that it overflows into.
func (v *verifier) read(id uint64, depth int) ([]byte, error) {
	page := v.buffers[depth][:0]
	for next, last := id, id; next <= last; next++ {
		if err := v.claim(next); err != nil {
			return nil, err
		}
		start := len(page)
		page = slices.Grow(page, int(v.pageSize))[:start+int(v.pageSize)]
		if _, err := v.file.ReadAt(page[start:], int64(next*v.pageSize)); err != nil {
			return nil, err
		}
		if uint64At(page, 0) != id {
			return nil, damaged("page %d has been overwritten", id)
		}
		last = id + uint32At(page, 12)
	}
	v.buffers[depth] = page
	return page, nil
}

func (v *verifier) freeList(id uint64) error {
	page, err := v.read(id, 0)
	if err != nil {
		return err
	}
	count, ids := uint16At(page, 10), page[pageHeadSize:]
	if count == math.MaxUint16 { // too small a field: the count comes first in the list
		count, ids = uint64At(ids, 0), ids[8:]
	}
	if uint16At(page, 8) != freeListKind || count > uint64(len(ids)/8) {
		return damaged("page %d is not a list of free pages", id)
	}
	for i := range count {
		if err := v.claim(uint64At(ids, i*8)); err != nil {
			return err
		}
	}
	return nil
}

// tree checks the pages from id down. Their keys start with first and stay
// below limit, where those are not nil.
func (v *verifier) tree(id uint64, first, limit []byte, depth int) error {
	if depth >= maxDepth {
		return damaged("page %d is nested too deeply", id)
	}
	page, err := v.read(id, depth)
	if err != nil {
		return err
	}
	elements, ok := parseElements(page)
	if !ok || !inOrder(elements, first, limit) {
		return damaged("page %d is malformed", id)
	}
	for i, e := range elements {
		switch {
		case e.isBranch && i+1 < len(elements):
			err = v.tree(e.child, e.key, elements[i+1].key, depth+1)
		case e.isBranch:
			err = v.tree(e.child, e.key, limit, depth+1)
		case e.isBucket:
			err = v.bucket(e.value, id, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) bucket(value []byte, parent uint64, depth int) error {
	if len(value) == bucketHeadSize {
		return v.tree(uint64At(value, 0), nil, nil, depth)
	}
	if len(value) >= bucketHeadSize+pageHeadSize && uint64At(value, 0) == 0 {
		elements, ok := parseElements(value[bucketHeadSize:])
		nested := slices.ContainsFunc(elements, func(e element) bool { return e.isBranch || e.isBucket })
		if ok && !nested && inOrder(elements, nil, nil) {
			return nil
		}
	}
	return damaged("page %d has a malformed bucket", parent)
}

type element struct {
	key, value         []byte
	child              uint64
	isBranch, isBucket bool
}

// parseElements reads a branch or a leaf. bbolt packs the keys and values
// behind the elements with no gaps, so a wrong count or size shows as one.
func parseElements(page []byte) ([]element, bool) {
	kind, count := uint16At(page, 8), uint16At(page, 10)
	next := pageHeadSize + count*elementSize
	if next > uint64(len(page)) || (kind != leafKind && (kind != branchKind || count == 0)) {
		return nil, false
	}
	elements := make([]element, count)
	for i := range count {
		at, e := pageHeadSize+i*elementSize, &elements[i]
		var offset, keySize, valueSize uint64
		if e.isBranch = kind == branchKind; e.isBranch {
			offset, keySize, e.child = uint32At(page, at), uint32At(page, at+4), uint64At(page, at+8)
		} else {
			e.isBucket = uint32At(page, at)&bucketFlag != 0
			offset, keySize, valueSize = uint32At(page, at+4), uint32At(page, at+8), uint32At(page, at+12)
		}
		end := next + keySize + valueSize
		if at+offset != next || keySize == 0 || end > uint64(len(page)) {
			return nil, false
		}
		e.key, e.value, next = page[next:next+keySize], page[next+keySize:end], end
	}
	return elements, true
}

func inOrder(elements []element, first, limit []byte) bool {
	if len(elements) == 0 {
		return first == nil
	}
	for i := 1; i < len(elements); i++ {
		if bytes.Compare(elements[i-1].key, elements[i].key) >= 0 {
			return false
		}
	}
	return (first == nil || bytes.Equal(first, elements[0].key)) &&
		(limit == nil || bytes.Compare(elements[len(elements)-1].key, limit) < 0)
}
