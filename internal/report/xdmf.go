package report

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"

	"weft/hdf5io"
)

// XDMF's regular meshes want x to vary fastest, and Weft's arrays have z fastest:
// described so, the box would open as its mirror image. The mesh is therefore a
// structured one, whose nodes' coordinates lie in a small file of their own.
const (
	xdmfFile  = "result.xdmf"
	nodesFile = "result.nodes.h5"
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
	ItemType   string `xml:",attr,omitempty"`
	Dimensions string `xml:",attr"`
	NumberType string `xml:",attr,omitempty"`
	Precision  int    `xml:",attr,omitempty"`
	Format     string `xml:",attr,omitempty"`
	Content    string `xml:",chardata"`
	DataItem   []dataItem
}

func dimensions(dims ...int) string { return strings.Trim(fmt.Sprint(dims), "[]") }

// storedItem points to a dataset of floats, or of bytes.
func storedItem(file string, d *hdf5io.Dataset) dataItem {
	item := dataItem{Dimensions: dimensions(d.Dims...), NumberType: "UChar", Precision: d.ElemSize, Format: "HDF", Content: file + ":" + d.Name}
	if d.Float {
		item.NumberType = "Float"
	}
	return item
}

// item describes a cube; one of four is selected by its start, stride and count.
func (c cube) item() dataItem {
	whole, n := storedItem(resultFile, c.data), c.side
	if len(c.lead) == 0 {
		return whole
	}
	selection := dataItem{Dimensions: "3 4", NumberType: "Int", Format: "XML", Content: dimensions(c.lead[0], 0, 0, 0, 1, 1, 1, 1, 1, n, n, n)}
	return dataItem{ItemType: "HyperSlab", Dimensions: dimensions(n, n, n), DataItem: []dataItem{selection, whole}}
}

// writeXDMF describes the mask and every late-time map that the page shows.
func (r *webResult) writeXDMF(dir string) error {
	nodes, err := r.writeNodes(filepath.Join(dir, nodesFile))
	if err != nil {
		return err
	}
	doc := xdmf{Version: "2.0"}
	g := &doc.Grid
	g.Name, g.GridType = "web", "Uniform"
	g.Topology.TopologyType, g.Topology.Dimensions = "3DSMesh", dimensions(r.grid, r.grid, r.grid)
	g.Geometry.GeometryType, g.Geometry.DataItem = "XYZ", nodes
	cubes := []cube{r.mask}
	for _, set := range r.sets {
		for _, p := range set.panels {
			if set.name != "primordial" && len(p.cubes) == 1 {
				cubes = append(cubes, p.cubes[0])
			}
		}
	}
	for _, c := range cubes {
		name := c.data.Name[1:]
		if len(c.lead) > 0 {
			name += "/" + typeNames[c.lead[0]]
		}
		g.Attribute = append(g.Attribute, xdmfAttribute{name, "Scalar", "Node", c.item()})
	}
	text, err := xml.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	return save(filepath.Join(dir, xdmfFile), []byte(xml.Header+string(text)+"\n"))
}

// writeNodes stores the position of every node, which compresses to very little.
func (v *volume) writeNodes(path string) (dataItem, error) {
	file, err := hdf5io.Create(path)
	if err != nil {
		return dataItem{}, err
	}
	defer file.Close()
	n := v.grid
	chunk := []int{1, n, n, 3}
	data, err := hdf5io.CreateDataset[float32](file, "/position", []int{n, n, n, 3}, hdf5io.Storage{Chunk: chunk, Deflate: 1})
	if err != nil {
		return dataItem{}, err
	}
	positions := make([]float32, 0, 3*n*n)
	for x := range n {
		positions = positions[:0]
		for y := range n {
			for z := range n {
				positions = append(positions, float32(v.position(0, float64(x))), float32(v.position(1, float64(y))), float32(v.position(2, float64(z))))
			}
		}
		if err := hdf5io.Write(data, positions, []int{x, 0, 0, 0}, chunk); err != nil {
			return dataItem{}, err
		}
	}
	return storedItem(nodesFile, data), file.Commit()
}
