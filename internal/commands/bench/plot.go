package bench

import (
	"bytes"
	"errors"
	"image/color"
	"io/fs"
	"math"
	"os"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

const panelSide = 4 * vg.Inch

// writePlot draws time against size, with a panel for each workload and a line for each target.
func (r *Results) writePlot(file string) error {
	var panels []*plot.Plot
	for _, workload := range Workloads() {
		panel, err := r.panel(workload)
		if err != nil {
			return err
		}
		if panel != nil {
			panels = append(panels, panel)
		}
	}
	if len(panels) == 0 {
		// An earlier run's plot must not pass for this one's.
		if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}

	canvas := vgimg.NewWith(vgimg.UseWH(panelSide*vg.Length(len(panels)), panelSide), vgimg.UseDPI(120))
	const pad = 4 * vg.Millimeter
	tiles := draw.Tiles{Rows: 1, Cols: len(panels), PadX: 2 * pad, PadLeft: pad, PadRight: pad, PadTop: pad, PadBottom: pad}
	for i, area := range plot.Align([][]*plot.Plot{panels}, tiles, draw.New(canvas))[0] {
		panels[i].Draw(area)
	}
	var encoded bytes.Buffer
	if _, err := (vgimg.PngCanvas{Canvas: canvas}).WriteTo(&encoded); err != nil {
		return err
	}
	return os.WriteFile(file, encoded.Bytes(), 0o644)
}

// panel is nil if the workload has nothing to draw. Both axes are logarithmic, so that growth in
// proportion to size has the same slope for a fast target as for a slow one.
func (r *Results) panel(workload Workload) (*plot.Plot, error) {
	panel := plot.New()
	panel.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: color.Gray{Y: 220}, Width: vg.Points(0.5)}})
	var sizes plot.ConstantTicks
	for i, name := range r.Targets {
		var points plotter.XYs
		for _, c := range r.Cases {
			if figure, ok := c.figure(workload.Plotted); ok && c.Target == name && c.Workload == workload.Name && figure.Value > 0 {
				points = append(points, plotter.XY{X: float64(c.Size), Y: figure.Value})
				sizes = append(sizes, plot.Tick{Value: float64(c.Size), Label: strconv.Itoa(c.Size)})
			}
		}
		if len(points) == 0 {
			continue
		}
		line, marks, err := plotter.NewLinePoints(points)
		if err != nil {
			return nil, err
		}
		line.Color, line.Width = plotutil.DarkColors[i%len(plotutil.DarkColors)], vg.Points(1.5)
		marks.Color, marks.Shape, marks.Radius = line.Color, plotutil.Shape(i), vg.Points(3.5)
		panel.Add(line, marks)
		panel.Legend.Add(name, line, marks)
	}
	if len(sizes) == 0 {
		return nil, nil
	}

	panel.Title.Text = workload.Name + ": " + workload.Plotted
	panel.Legend.Top, panel.Legend.Left, panel.Legend.YOffs = true, true, -vg.Points(8)
	panel.X.Label.Text, panel.X.Scale, panel.X.Tick.Marker = workload.Size, plot.LogScale{}, sizes
	panel.X.Min, panel.X.Max = panel.X.Min/1.3, panel.X.Max*1.3

	// Whole decades, with room at the top for the legend.
	lowest, highest := int(math.Floor(math.Log10(panel.Y.Min))), int(math.Ceil(math.Log10(2*panel.Y.Max)))
	var decades plot.ConstantTicks
	for power := lowest; power <= highest; power++ {
		decades = append(decades, plot.Tick{Value: math.Pow10(power), Label: strconv.FormatFloat(math.Pow10(power), 'f', -1, 64)})
	}
	panel.Y.Label.Text, panel.Y.Scale, panel.Y.Tick.Marker = "seconds", plot.LogScale{}, decades
	panel.Y.Min, panel.Y.Max = math.Pow10(lowest), math.Pow10(highest)
	return panel, nil
}
