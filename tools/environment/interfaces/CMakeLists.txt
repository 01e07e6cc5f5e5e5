# Generates the one package named by -DPACKAGE=, from the definitions in the folder of that name.
cmake_minimum_required(VERSION 3.20)
project(${PACKAGE})
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)

file(GLOB definitions RELATIVE ${CMAKE_SOURCE_DIR} msg/*.msg action/*.action)
rosidl_generate_interfaces(${PACKAGE} ${definitions} DEPENDENCIES geometry_msgs std_msgs builtin_interfaces)
ament_package()
