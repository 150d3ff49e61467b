package record

import "encoding/binary"

// A note is a small record that is no level's, in the same frame. Its body is for its writer to define.

// AppendNote appends the record of a note.
func AppendNote(data []byte, key, body string, writer uint64) []byte {
	e := append(encoder(binary.LittleEndian.AppendUint16(data, format)).fixed64(writer), body...)
	return e.fixed32(checksum(key, e[len(data):]))
}

// DecodeNote returns a note's body.
func DecodeNote(key string, data []byte) (string, error) {
	if _, err := checkFrame(key, data); err != nil {
		return "", err
	}
	return string(data[frameHeader : len(data)-frameTrailer]), nil
}
