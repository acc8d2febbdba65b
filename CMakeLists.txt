cmake_minimum_required(VERSION 3.28.0...3.28.0 FATAL_ERROR)

project(AirwayVessel)

set(EXTENSION_CONTRIBUTORS "The AirwayVessel contributors")
set(EXTENSION_DESCRIPTION "Measures the airways, vessels and bronchial walls of a chest CT, and the vessels of a fundus photograph.")
set(EXTENSION_DEPENDS "NA")
set(EXTENSION_LICENSE_FILE "${CMAKE_CURRENT_SOURCE_DIR}/LICENSE")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

# The package goes beside the modules, with pyproject.toml, which lists what its worker needs.
file(GLOB_RECURSE package_scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" airwayvessel/*.py)
file(GLOB_RECURSE package_data CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" airwayvessel/*)
list(FILTER package_data EXCLUDE REGEX "\\.py$|/__pycache__/|/\\.")
slicerMacroBuildScriptedModule(
  NAME AirwayVesselPackage
  SCRIPTS ${package_scripts}
  RESOURCES ${package_data} pyproject.toml LICENSE
  )

add_subdirectory(AirwaySegmentation)
add_subdirectory(ArteryVeinSeparation)
add_subdirectory(AirwayWall)
add_subdirectory(BronchiectasisDetection)
add_subdirectory(RetinalAV)
## NEXT_MODULE

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
