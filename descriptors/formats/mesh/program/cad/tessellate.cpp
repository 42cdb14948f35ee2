/* The tessellation is fixed, and scales with the shape: a triangle strays from its face by at most
 * a thousandth of the diagonal of the shape's bounding box, and by an angle of 0.5 radians. */
#include "descriptors/formats/mesh/program/cad/tessellate.h"

#include <BRepBndLib.hxx>
#include <BRepGProp.hxx>
#include <BRepMesh_IncrementalMesh.hxx>
#include <BRep_Tool.hxx>
#include <GProp_GProps.hxx>
#include <IGESControl_Controller.hxx>
#include <IGESControl_Reader.hxx>
#include <Interface_InterfaceModel.hxx>
#include <Message.hxx>
#include <Poly_Triangulation.hxx>
#include <STEPControl_Controller.hxx>
#include <STEPControl_Reader.hxx>
#include <ShapeFix_Face.hxx>
#include <ShapeFix_Shape.hxx>
#include <ShapeFix_Shell.hxx>
#include <ShapeFix_Solid.hxx>
#include <ShapeFix_Wire.hxx>
#include <Standard_OutOfMemory.hxx>
#include <Standard_Version.hxx>
#include <StepShape_FaceSurface.hxx>
#include <TopExp_Explorer.hxx>
#include <TopoDS.hxx>
#include <TopoDS_Face.hxx>
#include <TransferBRep.hxx>
#include <Transfer_TransientProcess.hxx>
#include <XSAlgo.hxx>
#include <XSAlgo_AlgoContainer.hxx>
#include <XSControl_TransferReader.hxx>
#include <XSControl_WorkSession.hxx>

static const double DEFLECTION = 0.001, ANGLE = 0.5;

/* OpenCASCADE heals each shape that it reads. This does only what cutting the faces into triangles
 * usually needs, and leaves out the costly repairs that make a solid valid. Later versions have no
 * such hook, and heal in full. */
#if OCC_VERSION_HEX < 0x070700
class face_healing : public XSAlgo_AlgoContainer
{
    TopoDS_Shape ProcessShape(const TopoDS_Shape &shape, double precision, double most_tolerance,
                              const char *, const char *, Handle(Standard_Transient) &,
                              const Message_ProgressRange &, bool) const override
    {
        const Handle(ShapeFix_Shape) fix = new ShapeFix_Shape(shape);
        fix->SetPrecision(precision);
        fix->SetMaxTolerance(most_tolerance);
        fix->FixSolidTool()->FixShellOrientationMode() = 0;
        fix->FixShellTool()->FixOrientationMode() = 0;
        fix->FixSameParameterMode() = fix->FixVertexTolMode() = 0;
        fix->FixFaceTool()->FixIntersectingWiresMode() = 0;
        const Handle(ShapeFix_Wire) wires = fix->FixWireTool();
        wires->FixSelfIntersectionMode() = wires->FixNotchedEdgesMode() = 0;
        wires->FixSameParameterMode() = wires->FixVertexToleranceMode() = 0;
        fix->Perform();
        return fix->Shape();
    }
};
#else
using face_healing = XSAlgo_AlgoContainer;
#endif

void cad_prepare(void)
{
    Message::DefaultMessenger()->ChangePrinters().Clear();
    STEPControl_Controller::Init();
    IGESControl_Controller::Init();
}

/* The faces of a STEP file whose translation was tried and gave nothing. */
static size_t count_unbuilt(const XSControl_Reader &reader)
{
    const auto process = reader.WS()->TransferReader()->TransientProcess();
    size_t count = 0;
    for (int i = 1; !process.IsNull() && i <= process->NbMapped(); i++)
        count += process->Mapped(i)->IsKind(STANDARD_TYPE(StepShape_FaceSurface)) &&
                 TransferBRep::ShapeResult(process->MapItem(i)).IsNull();
    return count;
}

static void add_face(cad_result *result, const TopoDS_Face &face)
{
    TopLoc_Location where;
    const auto triangles = BRep_Tool::Triangulation(face, where);
    result->face_count++;
    if (triangles.IsNull() || triangles->NbTriangles() == 0) {
        GProp_GProps measures;
        BRepGProp::SurfaceProperties(face, measures);
        result->lost_area += std::abs(measures.Mass());
        return;
    }
    const bool reversed = face.Orientation() == TopAbs_REVERSED;
    for (int i = 1; i <= triangles->NbTriangles(); i++) {
        gp_XYZ points[3];
        double corners[3][3];
        for (int k = 0; k < 3; k++) {
            const int node = triangles->Triangle(i).Value(reversed ? 3 - k : k + 1);
            points[k] = triangles->Node(node).Transformed(where.Transformation()).XYZ();
            points[k].Coord(corners[k][0], corners[k][1], corners[k][2]);
        }
        result->area += (points[1] - points[0]).Crossed(points[2] - points[0]).Modulus() / 2;
        result->add_triangle(result->context, corners);
    }
}

static cad_outcome tessellate(cad_result *result, XSControl_Reader &reader, const char *path)
{
    if (reader.ReadFile(path) != IFSelect_RetDone)
        return CAD_UNREADABLE;
    reader.TransferRoots();
    result->unbuilt_faces = count_unbuilt(reader);
    const TopoDS_Shape shape = reader.OneShape();
    Bnd_Box box;
    for (TopExp_Explorer each(shape, TopAbs_FACE); each.More(); each.Next())
        BRepBndLib::Add(each.Current(), box);
    if (box.IsVoid())
        return CAD_READ;
    const BRepMesh_IncrementalMesh mesher(shape, DEFLECTION * std::sqrt(box.SquareExtent()), false,
                                          ANGLE);
    for (TopExp_Explorer each(shape, TopAbs_FACE); each.More(); each.Next())
        add_face(result, TopoDS::Face(each.Current()));
    return CAD_READ;
}

cad_outcome cad_tessellate(cad_result *result, const char *path, bool iges, bool thorough)
{
    try {
        XSAlgo::SetAlgoContainer(thorough ? new XSAlgo_AlgoContainer : new face_healing);
        /* The process exits next, and taking the model apart would only cost time. */
        static XSControl_Reader *reader;
        if (iges) {
            auto *const visible_only = new IGESControl_Reader;
            visible_only->SetReadVisible(true);
            reader = visible_only;
        } else {
            reader = new STEPControl_Reader;
        }
        return tessellate(result, *reader, path);
    } catch (const Standard_OutOfMemory &) {
        return CAD_NO_MEMORY;
    } catch (const std::bad_alloc &) {
        return CAD_NO_MEMORY;
    } catch (...) {
        return CAD_UNREADABLE;
    }
}
