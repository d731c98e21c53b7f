throttle_module(admin throttle_library throttle_http PkgConfig::prometheus)
throttle_embed(throttle_admin page/index.html admin_page)
throttle_embed_bundle(throttle_admin page/dashboard.css admin_style)
throttle_embed_bundle(throttle_admin page/dashboard.js admin_script)

# Full optimisation would double the time that this takes to build. Only the guard is on the path of limited requests.
target_compile_options(throttle_admin PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(guard.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
