#pragma once

// The functions of Windows that weft calls. windows.h would give every user its thousands of macros, so they are
// declared here under other names, which lets the user include that header before or after weft.

#include <weft/core/platform/system.hpp>

#if defined(WEFT_WINDOWS)

#include <cstddef>
#include <cstdint>

namespace weft::detail::windows {

using Handle = void*;
using Word = unsigned long;

// Locks, condition variables and flags for a first call are each a pointer that starts as null.
void acquire_lock(void** lock) __asm__("AcquireSRWLockExclusive");
unsigned char try_acquire_lock(void** lock) __asm__("TryAcquireSRWLockExclusive");
void release_lock(void** lock) __asm__("ReleaseSRWLockExclusive");
int sleep_on(void** condition, void** lock, Word milliseconds, Word flags) __asm__("SleepConditionVariableSRW");
void wake_one(void** condition) __asm__("WakeConditionVariable");
void wake_all(void** condition) __asm__("WakeAllConditionVariable");
int execute_once(void** flag, int (*function)(void** flag, void* argument, void** result), void* argument,
                 void** result) __asm__("InitOnceExecuteOnce");

Handle create_thread(void* security, std::size_t stack_bytes, Word (*entry)(void*), void* argument, Word flags,
                     Word* identifier) __asm__("CreateThread");
int switch_to_thread() __asm__("SwitchToThread");
Word allocate_thread_slot(void (*clean_up)(void*)) __asm__("FlsAlloc");
int set_thread_slot(Word slot, void* value) __asm__("FlsSetValue");
int is_fiber() __asm__("IsThreadAFiber");
Handle current_process() __asm__("GetCurrentProcess");
int process_affinity(Handle process, std::uint64_t* own, std::uint64_t* all) __asm__("GetProcessAffinityMask");
Word processor_count(unsigned short group) __asm__("GetActiveProcessorCount");

int close_handle(Handle handle) __asm__("CloseHandle");
Word last_error() __asm__("GetLastError");

Handle load_library(const wchar_t* name, Handle reserved, Word flags) __asm__("LoadLibraryExW");
int find_module(Word flags, const void* name_or_address, Handle* module) __asm__("GetModuleHandleExW");
void* find_export(Handle module, const char* name) __asm__("GetProcAddress");

Handle create_mapping(Handle file, void* security, Word protection, Word size_high, Word size_low,
                      const wchar_t* name) __asm__("CreateFileMappingW");
void* map_view(Handle mapping, Word access, Word offset_high, Word offset_low,
               std::size_t bytes) __asm__("MapViewOfFile");
int unmap_view(const void* address) __asm__("UnmapViewOfFile");
int unlock_pages(const void* address, std::size_t bytes) __asm__("VirtualUnlock");

int is_code_page(unsigned page) __asm__("IsValidCodePage");
int to_wide(unsigned page, Word flags, const char* from, int count, wchar_t* to,
            int room) __asm__("MultiByteToWideChar");

/// The C library declares this only on request, which must come before its headers.
int random_word(unsigned* word) __asm__("rand_s");

} // namespace weft::detail::windows

#endif
