package mesh

import (
	"errors"
	"fmt"
)

var errTooMuchData = errors.New("the file describes far more data than it holds")

var widths = map[string]int{"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}

// spend charges n bytes to the model's budget. Accessors may overlap or have no
// data at all, so a small file can describe any amount.
func (m *model) spend(n int64) error {
	if n > m.budget {
		return errTooMuchData
	}
	m.budget -= n
	return nil
}

// readAccessor decodes an accessor, whether interleaved, sparse or plain.
func (m *model) readAccessor(index uint32) (*column, error) {
	if int64(index) >= int64(len(m.doc.Accessors)) {
		return nil, fmt.Errorf("accessor %d does not exist", index)
	}
	c, err := m.decode(m.doc.Accessors[index])
	if err != nil {
		return nil, fmt.Errorf("accessor %d: %w", index, err)
	}
	c.source = index
	return c, nil
}

func (m *model) decode(a accessor) (*column, error) {
	c := &column{kind: a.ComponentType, normalized: a.Normalized, width: widths[a.Type]}
	switch {
	case a.Extensions.unknown() != "":
		return nil, unknownExtension(a.Extensions)
	case c.rowSize() == 0:
		return nil, unsupportedf("type %q of component type %d is not supported", a.Type, a.ComponentType)
	case a.Count == 0:
		return nil, errors.New("it is empty")
	}
	if err := m.fill(c, a.BufferView, a.ByteOffset, a.Count); err != nil {
		return nil, err
	}
	if a.Sparse != nil {
		if err := m.applySparse(c, a.Sparse); err != nil {
			return nil, err
		}
	}
	if !c.finite() {
		return nil, errors.New("it holds NaN or infinity")
	}
	return c, nil
}

// fill gives c count rows from a buffer view, or zeros if there is none.
func (m *model) fill(c *column, view *uint32, offset, count uint32) error {
	size := int64(c.rowSize())
	if err := m.spend(int64(count) * size); err != nil {
		return err
	}
	if view == nil {
		c.data = make([]byte, int64(count)*size)
		return nil
	}
	data, err := m.viewData(*view)
	if err != nil {
		return err
	}
	stride := int64(m.doc.BufferViews[*view].ByteStride)
	if stride == 0 {
		stride = size
	}
	const maxStride = 252
	if stride < size || stride > maxStride || int64(offset)+(int64(count)-1)*stride+size > int64(len(data)) {
		return fmt.Errorf("it does not fit buffer view %d", *view)
	}
	data = data[offset:]
	c.data = make([]byte, 0, int64(count)*size)
	for i := range int64(count) {
		c.data = append(c.data, data[i*stride:][:size]...)
	}
	return nil
}

func (m *model) applySparse(c *column, s *sparse) error {
	rows, values := column{kind: s.Indices.ComponentType, width: 1}, *c
	if !rows.kind.unsigned() {
		return errors.New("its sparse indices are not unsigned integers")
	}
	if err := m.fill(&rows, &s.Indices.BufferView, s.Indices.ByteOffset, s.Count); err != nil {
		return err
	}
	if err := m.fill(&values, &s.Values.BufferView, s.Values.ByteOffset, s.Count); err != nil {
		return err
	}
	for i := range rows.len() {
		row := rows.stored(i, 0)
		if row >= float64(c.len()) {
			return errors.New("a sparse index is out of range")
		}
		copy(c.row(int(row)), values.row(i))
	}
	return nil
}

// viewData relies on checkBuffer for the view's bounds.
func (m *model) viewData(index uint32) ([]byte, error) {
	if int64(index) >= int64(len(m.doc.BufferViews)) {
		return nil, fmt.Errorf("buffer view %d does not exist", index)
	}
	v := m.doc.BufferViews[index]
	if v.Buffer != 0 {
		return nil, unsupportedf("its data is in buffer %d, outside the BIN chunk", v.Buffer)
	}
	return m.file.BIN[v.ByteOffset:v.end():v.end()], nil
}

func unknownExtension(e extensions) error {
	return unsupportedf("extension %q may depend on how the data is laid out", e.unknown())
}
