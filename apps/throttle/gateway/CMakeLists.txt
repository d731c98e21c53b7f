file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(gateway_parts STATIC ${sources})
target_link_libraries(gateway_parts PUBLIC throttle_service)

add_executable(gateway main.cpp)
target_link_libraries(gateway PRIVATE gateway_parts)
