"""Slicer's real scene and logics, wired together as the desktop application wires them."""

import slicer
import vtk

_LOGICS = {
    "Colors": slicer.vtkMRMLColorLogic,
    "Data": slicer.vtkSlicerDataModuleLogic,
    "Layout": slicer.vtkMRMLLayoutLogic,
    "Markups": slicer.vtkSlicerMarkupsLogic,
    "Models": slicer.vtkSlicerModelsLogic,
    "Plots": slicer.vtkSlicerPlotsLogic,
    "Segmentations": slicer.vtkSlicerSegmentationsModuleLogic,
    "SubjectHierarchy": slicer.vtkSlicerSubjectHierarchyModuleLogic,
    "Tables": slicer.vtkSlicerTablesLogic,
    "Transforms": slicer.vtkSlicerTransformLogic,
    "Volumes": slicer.vtkSlicerVolumesLogic,
}


def make_scene(temporary):
    """The scene, the application logic, and each module's logic by the module's name."""
    scene = slicer.vtkMRMLScene()
    cache = slicer.vtkCacheManager()
    cache.SetRemoteCacheDirectory(str(temporary / "cache"))
    transfers = slicer.vtkDataIOManager()
    transfers.SetCacheManager(cache)
    scene.SetCacheManager(cache)
    scene.SetDataIOManager(transfers)
    application = slicer.vtkSlicerApplicationLogic()
    application.SetTemporaryPath(str(temporary))
    application.SetMRMLScene(scene)
    logics = {name: kind() for name, kind in _LOGICS.items()}
    for name, logic in logics.items():
        logic.SetMRMLApplicationLogic(application)
        application.SetModuleLogic(name, logic)
        logic.SetMRMLScene(scene)
    # The desktop's colour logic does this, but it also wants colour files that the wheel lacks.
    scene.RegisterNodeClass(slicer.vtkMRMLColorLegendDisplayNode())
    scene.AddObserver(scene.NodeAddedEvent, _add_to_hierarchy)
    scene.AddObserver(scene.NodeAboutToBeRemovedEvent, _remove_from_hierarchy)
    logics["Layout"].GetLayoutNode().SetViewArrangement(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
    red = slicer.vtkMRMLSliceCompositeNode()
    red.SetLayoutName("Red")
    scene.AddNode(red)
    scene.AddNode(slicer.vtkMRMLCrosshairNode())
    return scene, application, logics


# On the desktop, these two are the work of the subject hierarchy's Qt plugins.
@vtk.calldata_type(vtk.VTK_OBJECT)
def _add_to_hierarchy(scene, event, node):
    is_data = node.IsA("vtkMRMLStorableNode") and not node.GetHideFromEditors()
    if is_data and not scene.IsImporting():
        tree = scene.GetSubjectHierarchyNode()
        tree.CreateItem(tree.GetSceneItemID(), node)


@vtk.calldata_type(vtk.VTK_OBJECT)
def _remove_from_hierarchy(scene, event, node):
    if not scene.IsClosing() and node.IsA("vtkMRMLStorableNode"):
        tree = scene.GetSubjectHierarchyNode()
        if item := tree.GetItemByDataNode(node):
            tree.RemoveItem(item, False, False)
