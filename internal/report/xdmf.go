package report

import (
	"encoding/xml"
	"fmt"
	"path/filepath"

	"weft/hdf5io"
)

// The XDMF file names only datasets in a small file beside it, for two reasons.
// XDMF's regular meshes want x to vary fastest, and Weft's arrays have z fastest:
// described so, the box would open as its mirror image. The mesh is therefore a
// structured one, which needs its nodes' positions. And ParaView's XDMF 3 readers
// skip hyperslabs, so each map is a virtual dataset that shows its part of the result.
const (
	xdmfFile  = "result.xdmf"
	meshFile  = "result.xdmf.h5"
	nodesPath = "/position"
)

type xdmf struct {
	XMLName xml.Name `xml:"Xdmf"`
	Version string   `xml:",attr"`
	Grid    struct {
		Name     string `xml:",attr"`
		GridType string `xml:",attr"`
		Topology struct {
			TopologyType string `xml:",attr"`
			Dimensions   string `xml:",attr"`
		}
		Geometry struct {
			GeometryType string `xml:",attr"`
			DataItem     dataItem
		}
		Attribute []xdmfAttribute
	} `xml:"Domain>Grid"`
}

type xdmfAttribute struct {
	Name          string `xml:",attr"`
	AttributeType string `xml:",attr"`
	Center        string `xml:",attr"`
	DataItem      dataItem
}

type dataItem struct {
	Dimensions string `xml:",attr"`
	NumberType string `xml:",attr"`
	Precision  int    `xml:",attr"`
	Format     string `xml:",attr"`
	Location   string `xml:",chardata"`
}

// item points to a dataset of the mesh file, which holds floats or bytes as like does.
func item(path, dimensions string, like *hdf5io.Dataset) dataItem {
	number := "UChar"
	if like.Float {
		number = "Float"
	}
	return dataItem{dimensions, number, like.ElemSize, "HDF", meshFile + ":" + path}
}

// lateCubes lists the mask and every late-time map that the page shows as it is stored.
func (r *webResult) lateCubes() []cube {
	cubes := []cube{r.mask}
	for _, set := range r.sets {
		for _, p := range set.panels {
			if set.name != "primordial" && len(p.cubes) == 1 {
				cubes = append(cubes, p.cubes[0])
			}
		}
	}
	return cubes
}

func (r *webResult) writeXDMF(dir string) error {
	mesh, err := hdf5io.Create(filepath.Join(dir, meshFile))
	if err != nil {
		return err
	}
	defer mesh.Close()
	nodes, err := r.writeNodes(mesh)
	if err != nil {
		return err
	}
	doc, shape := xdmf{Version: "2.0"}, fmt.Sprint(r.grid, r.grid, r.grid)
	g := &doc.Grid
	g.Name, g.GridType = "web", "Uniform"
	g.Topology.TopologyType, g.Topology.Dimensions = "3DSMesh", shape
	g.Geometry.GeometryType, g.Geometry.DataItem = "XYZ", item(nodesPath, shape+" 3", nodes)
	for i, c := range r.lateCubes() {
		name, path := c.data.Name[1:], fmt.Sprintf("/map%d", i)
		if len(c.lead) > 0 {
			name += "/" + typeNames[c.lead[0]]
		}
		if err := mesh.View(path, c.data, c.lead...); err != nil {
			return err
		}
		g.Attribute = append(g.Attribute, xdmfAttribute{name, "Scalar", "Node", item(path, shape, c.data)})
	}
	text, err := xml.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	if err := mesh.Commit(); err != nil {
		return err
	}
	return save(filepath.Join(dir, xdmfFile), []byte(xml.Header+string(text)+"\n"))
}

// writeNodes stores the position of every node, which compresses to very little.
func (v *volume) writeNodes(file *hdf5io.File) (*hdf5io.Dataset, error) {
	n := v.grid
	data, err := hdf5io.CreateDataset[float32](file, nodesPath, []int{n, n, n, 3}, hdf5io.Storage{Chunk: []int{1, n, n, 1}, Deflate: 1})
	if err != nil {
		return nil, err
	}
	positions := make([]float32, 0, 3*n*n)
	for x := range n {
		positions = positions[:0]
		for y := range n {
			for z := range n {
				positions = append(positions, float32(v.position(0, float64(x))), float32(v.position(1, float64(y))), float32(v.position(2, float64(z))))
			}
		}
		if err := hdf5io.Write(data, positions, []int{x, 0, 0, 0}, []int{1, n, n, 3}); err != nil {
			return nil, err
		}
	}
	return data, nil
}
