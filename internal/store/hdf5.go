package store

/*
#cgo darwin CFLAGS: -I/usr/local/include
#cgo linux CFLAGS: -I/usr/local/include -I/usr/include/hdf5/serial
#include "hdf5_extra.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"sync"
	"unsafe"

	"gonum.org/v1/hdf5"
)

// The library builds small files in memory, and lays out large ones: it writes their structure and
// reserves room for each dataset, which Go then fills. So draws move without its lock, and a failed
// write keeps its cause.

var library sync.Mutex

// withLibrary runs f as the library's only user. Error printing is a setting of each thread.
func withLibrary(f func() error) error {
	library.Lock()
	defer library.Unlock()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := hdf5.DisplayErrors(false); err != nil {
		return err
	}
	return f()
}

// adopt hands an identifier from C to gonum, whose only exported way in is for datatypes.
func adopt[ID ~int64](wrap func(ID) *hdf5.Datatype, id C.hid_t) hdf5.CommonFG {
	return hdf5.CommonFG{Identifier: wrap(ID(id)).Identifier}
}

// LibraryVersion is the version of HDF5 in use.
func LibraryVersion() (version string, err error) {
	err = withLibrary(func() error {
		v, err := hdf5.LibVersion()
		version = v.String()
		return err
	})
	return version, err
}

func cString(s string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(s + "\x00"))) }

// builder adds objects to a file. After the first fault it does nothing.
type builder struct {
	root       *hdf5.Group
	properties *hdf5.PropList // of datasets
	err        error
}

func (b *builder) check(what string, err error) bool {
	if b.err == nil && err != nil {
		b.err = fmt.Errorf("the HDF5 library could not %s: %w", what, err)
	}
	return b.err == nil
}

func cError(code C.herr_t) error {
	if code < 0 {
		return fmt.Errorf("code %d", code)
	}
	return nil
}

// build runs fill on an open file, and leaves none of the file's objects open.
func build(file C.hid_t, fill func(*builder)) error {
	var b builder
	var err error
	root := adopt(hdf5.NewDatatype, file)
	if b.root, err = root.OpenGroup("/"); !b.check("open the root group", err) {
		return b.err
	}
	defer b.root.Close()
	if b.properties, err = hdf5.NewPropList(hdf5.P_DATASET_CREATE); !b.check("make a property list", err) {
		return b.err
	}
	defer b.properties.Close()
	if b.check("set properties", cError(C.temper_reserve_only(C.hid_t(b.properties.ID())))) {
		fill(&b)
	}
	return b.err
}

// layOut creates a file at its full size, with the datasets that fill adds left unwritten.
func layOut(path string, fill func(*builder)) error {
	failed := func(errno error) error {
		if errno == nil {
			errno = errors.New("the HDF5 library failed")
		}
		return &fs.PathError{Op: "write", Path: path, Err: errno}
	}
	return withLibrary(func() error {
		file, errno := C.temper_create_file(cString(path), headSize)
		if file < 0 {
			return failed(errno)
		}
		err := build(file, fill)
		if code, errno := C.H5Fclose(file); code < 0 {
			return failed(errno)
		}
		return err
	})
}

// blob is a dataset of bytes.
type blob struct {
	name string
	data []byte
}

// encodeImage returns the bytes of an HDF5 file that holds the blobs.
func encodeImage(blobs []blob) (image []byte, err error) {
	offsets := make([]int64, len(blobs))
	err = withLibrary(func() error {
		file := C.temper_memory_file(nil, 0)
		if file < 0 {
			return errors.New("the HDF5 library could not make a file in memory")
		}
		defer C.H5Fclose(file)
		err := build(file, func(b *builder) {
			for i, blob := range blobs {
				offsets[i] = b.dataset(b.root, blob.name, hdf5.T_STD_U8LE, []int{len(blob.data)}, nil)
			}
		})
		if err != nil {
			return err
		}
		if size := C.temper_image(file, nil, 0); size > 0 {
			image = make([]byte, size, size+trailerSize)
			if C.temper_image(file, unsafe.Pointer(&image[0]), C.size_t(size)) == size {
				return nil
			}
		}
		return errors.New("the HDF5 library could not copy a file from memory")
	})
	if err != nil {
		return nil, err
	}
	for i, blob := range blobs {
		copy(image[offsets[i]:], blob.data)
	}
	return image, nil
}

// decodeImage returns the named blobs of an HDF5 file, whose checksum must have been verified.
func decodeImage(image []byte, names ...string) ([][]byte, error) {
	blobs := make([][]byte, len(names))
	return blobs, withLibrary(func() error {
		id := C.temper_memory_file(unsafe.Pointer(unsafe.SliceData(image)), C.size_t(len(image)))
		if id < 0 {
			return errors.New("the HDF5 library could not open it")
		}
		file := hdf5.File{CommonFG: adopt(hdf5.NewDatatype, id)}
		defer file.Close()
		for i, name := range names {
			dataset, err := file.OpenDataset(name)
			if err != nil {
				return fmt.Errorf("it has no dataset %q", name)
			}
			if size := C.H5Dget_storage_size(C.hid_t(dataset.ID())); size > 0 {
				data := make([]byte, size)
				blobs[i], err = data, dataset.Read(&data)
			}
			if err := errors.Join(err, dataset.Close()); err != nil {
				return fmt.Errorf("its dataset %q: %w", name, err)
			}
		}
		return nil
	})
}

// group adds a group that remembers the order of its members, and runs fill on it.
func (b *builder) group(name string, fill func(*hdf5.Group)) {
	if b.err != nil {
		return
	}
	id := C.temper_create_group(C.hid_t(b.root.ID()), cString(name))
	if !b.check("make the group "+name, cError(C.herr_t(min(id, 0)))) {
		return
	}
	group := &hdf5.Group{CommonFG: adopt(hdf5.NewDatatype, id)}
	fill(group)
	b.check("close the group "+name, group.Close())
}

// dataset reserves room for an array, runs describe (if any) on it, and returns its offset in the file.
func (b *builder) dataset(in *hdf5.Group, name string, kind *hdf5.Datatype, shape []int, describe func(*hdf5.Dataset)) int64 {
	dims := make([]uint, len(shape))
	for i, n := range shape {
		dims[i] = uint(n)
	}
	space, err := hdf5.CreateSimpleDataspace(dims, nil)
	if err == nil {
		defer space.Close()
	}
	if !b.check("shape the dataset "+name, err) {
		return 0
	}
	dataset, err := in.CreateDatasetWith(name, kind, space, b.properties)
	if !b.check("make the dataset "+name, err) {
		return 0
	}
	if describe != nil {
		describe(dataset)
	}
	offset := int64(C.H5Dget_offset(C.hid_t(dataset.ID())))
	b.check("close the dataset "+name, dataset.Close())
	return max(offset, 0) // an empty dataset has no place
}

// annotated is a group or a dataset.
type annotated interface {
	ID() int64
	CreateAttribute(name string, kind *hdf5.Datatype, space *hdf5.Dataspace) (*hdf5.Attribute, error)
}

// text adds a string attribute.
func (b *builder) text(on annotated, name, value string) {
	if b.err == nil {
		code := C.temper_set_text(C.hid_t(on.ID()), cString(name), cString(value), C.size_t(len(value)))
		b.check("write the attribute "+name, cError(code))
	}
}

// number adds an integer attribute.
func (b *builder) number(on annotated, name string, value int64) {
	space, err := hdf5.CreateDataspace(hdf5.S_SCALAR)
	if !b.check("shape the attribute "+name, err) {
		return
	}
	defer space.Close()
	attribute, err := on.CreateAttribute(name, hdf5.T_STD_I64LE, space)
	if b.check("make the attribute "+name, err) {
		b.check("write the attribute "+name, errors.Join(attribute.Write(&value, hdf5.T_NATIVE_INT64), attribute.Close()))
	}
}

// scale is a dataset that labels an axis of others: a netCDF dimension. The library's own way to
// attach one rewrites the list of its users each time, which is quadratic in a wide model.
type scale struct {
	name      string
	reference C.hobj_ref_t
	users     []C.temper_scale_user
}

func (b *builder) reference(d *hdf5.Dataset) (reference C.hobj_ref_t) {
	b.check("refer to a dataset", cError(C.temper_reference(C.hid_t(d.ID()), &reference)))
	return reference
}

// makeScale marks a dataset as a scale.
func (b *builder) makeScale(d *hdf5.Dataset, name string) *scale {
	b.text(d, "CLASS", "DIMENSION_SCALE")
	b.text(d, "NAME", name)
	return &scale{name: name, reference: b.reference(d)}
}

// attach gives a dataset a scale for each axis.
func (b *builder) attach(d *hdf5.Dataset, scales []*scale) {
	user := b.reference(d)
	references := make([]C.hobj_ref_t, len(scales))
	for axis, s := range scales {
		references[axis] = s.reference
		s.users = append(s.users, C.temper_scale_user{dataset: user, dimension: C.int(axis)})
	}
	b.check("attach dimensions", cError(C.temper_set_scales(C.hid_t(d.ID()), &references[0], C.int(len(scales)))))
}

// listUsers completes a scale once all its users are attached.
func (b *builder) listUsers(in *hdf5.Group, s *scale) {
	if b.err == nil {
		code := C.temper_set_scale_users(C.hid_t(in.ID()), cString(s.name), unsafe.SliceData(s.users), C.hsize_t(len(s.users)))
		b.check("complete the dimension "+s.name, cError(code))
	}
}
