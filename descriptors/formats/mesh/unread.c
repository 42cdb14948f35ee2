/* Names the kinds of file that lie among meshes and are not read, so that a refusal can say what
 * the file is and what to do. */
#include "descriptors/formats/mesh/detect.h"
#include "descriptors/formats/mesh/scan.h"

#define NO_SURFACE "it has no surface; make a mesh of it first"
#define PRINTER_FILE "it holds a printer's instructions; add the model that was sliced"
#define EXPORT "export it as STEP, 3MF or STL"
#define CONVERT "convert it to glTF or OBJ"
#define UNPACK "unpack it first"

/* The first that fits is taken. Archives are last, as many of the others are archives too. */
static const unread_kind KINDS[] = {
    {"a point cloud (LAS)", NO_SURFACE, " las laz ", "LASF"},
    {"a point cloud (E57)", NO_SURFACE, " e57 ", "ASTM-E57"},
    {"a point cloud (PCD)", NO_SURFACE, " pcd ", "# .PCD"},
    {"a point cloud", NO_SURFACE, " pts ptx xyz splat ksplat spz ", NULL},
    {"G-code", PRINTER_FILE, " gcode gco bgcode gx ufp ", "GCDE"},
    {"a sliced file for a resin printer", PRINTER_FILE, " ctb cbddlp goo photon pwmx sl1 sl1s ",
     NULL},
    {"a SolidWorks file", EXPORT, " sldprt sldasm slddrw ", NULL},
    {"an Inventor file", EXPORT, " ipt iam ", NULL},
    {"a Fusion file", EXPORT, " f3d f3z ", NULL},
    {"a FreeCAD file", EXPORT, " fcstd ", NULL},
    {"an OpenSCAD program", EXPORT, " scad ", NULL},
    {"a CATIA file", EXPORT, " catpart catproduct 3dxml ", NULL},
    {"a Creo or NX file", EXPORT, " prt jt ", NULL},
    {"a Parasolid file", EXPORT, " x_t x_b ", NULL},
    {"an ACIS file", EXPORT, " sat sab ", NULL},
    {"a Rhino file", EXPORT, " 3dm ", "3D Geometry File Format"},
    {"a SketchUp file", EXPORT, " skp ", NULL},
    {"a Shapr3D file", EXPORT, " shapr ", NULL},
    {"an AutoCAD drawing (DWG)", EXPORT, " dwg ", NULL},
    {"a 3ds Max scene", CONVERT, " max ", NULL},
    {"a Maya scene", CONVERT, " ma mb ", "//Maya"},
    {"a Cinema 4D scene", CONVERT, " c4d ", NULL},
    {"a ZBrush file", CONVERT, " ztl zpr ", NULL},
    {"a USD scene", CONVERT, " usd usda usdc usdz ", "PXR-USDC"},
    {"a VRML scene", CONVERT, " wrl vrml ", "#VRML"},
    {"a ZIP archive", UNPACK, " zip stpz ", "PK\3\4"},
    {"a RAR archive", UNPACK, " rar ", "Rar!\x1a"},
    {"a 7-Zip archive", UNPACK, " 7z ", "7z\xbc\xaf"},
    {"a compressed file", UNPACK, " gz tgz bz2 xz zst ", "\x1f\x8b\x08"},
    {"a tar archive", UNPACK, " tar ", NULL}};

const unread_kind *mesh_unread_kind(const char *name, span head)
{
    char extension[EXTENSION_SIZE];
    extension_of(extension, name);
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (extension_listed(extension, KINDS[i].extensions) ||
            (KINDS[i].signature && starts_with(head, KINDS[i].signature)))
            return &KINDS[i];
    return NULL;
}
