// Compiles one GLSL shader after another with glslang's library. The program glslang spends 80 ms on its tables of
// built-ins at each start, which would be half of the time of the tests.
//
// A request is a line "STAGE MINOR BYTES", for Vulkan 1.MINOR, and then the source. The answer is a line "ok BYTES" and
// then the module, or "error BYTES" and then the log.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>

// In the order of glslang_stage_t.
static const char *const STAGES[] = {"vert", "tesc",  "tese",  "geom",  "frag",  "comp", "rgen",
                                     "rint", "rahit", "rchit", "rmiss", "rcall", "task", "mesh"};
// The newest minor version of SPIR-V that each of Vulkan takes.
static const int SPIRV_MINORS[] = {0, 3, 5, 6, 6};

static void answer(const char *status, const void *data, size_t bytes) {
    printf("%s %zu\n", status, bytes);
    fwrite(data, 1, bytes, stdout);
    fflush(stdout);
}

static void fail(const char *log) {
    answer("error", log, strlen(log));
}

static void compile(glslang_stage_t stage, int minor, const char *source) {
    const glslang_input_t input = {
        .language = GLSLANG_SOURCE_GLSL,
        .stage = stage,
        .client = GLSLANG_CLIENT_VULKAN,
        .client_version = 1 << 22 | minor << 12,
        .target_language = GLSLANG_TARGET_SPV,
        .target_language_version = 1 << 16 | SPIRV_MINORS[minor] << 8,
        .code = source,
        .default_version = 100,
        .default_profile = GLSLANG_NO_PROFILE,
        .messages = GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT,
        .resource = glslang_default_resource(),
    };
    glslang_shader_t *shader = glslang_shader_create(&input);
    glslang_program_t *program = glslang_program_create();
    glslang_program_add_shader(program, shader);
    if (!glslang_shader_preprocess(shader, &input) || !glslang_shader_parse(shader, &input)) {
        fail(glslang_shader_get_info_log(shader));
    } else if (!glslang_program_link(program, input.messages) || !glslang_program_map_io(program)) {
        fail(glslang_program_get_info_log(program));
    } else {
        glslang_spv_options_t options = {.disable_optimizer = true};
        glslang_program_SPIRV_generate_with_options(program, stage, &options);
        answer("ok", glslang_program_SPIRV_get_ptr(program), 4 * glslang_program_SPIRV_get_size(program));
    }
    glslang_program_delete(program);
    glslang_shader_delete(shader);
}

int main(void) {
    glslang_initialize_process();
    char name[8];
    int minor;
    size_t bytes;
    while (scanf("%7s %d %zu", name, &minor, &bytes) == 3 && getchar() == '\n') {
        char *source = calloc(bytes + 1, 1);
        int stage = 0;
        while (stage < GLSLANG_STAGE_COUNT && strcmp(STAGES[stage], name) != 0) stage++;
        if (fread(source, 1, bytes, stdin) != bytes || stage == GLSLANG_STAGE_COUNT || minor < 0 || minor > 4) {
            fail("the request is not understood");
        } else {
            compile(stage, minor, source);
        }
        free(source);
    }
}
